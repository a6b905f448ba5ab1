// Real trials, against R's mmrm and a calculation in R from its covariance.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { workspace } from "../test/support/files.ts";
import { largestGap, mean } from "../test/support/oracle.ts";
import { dataPath, SHARED } from "./support.ts";

const { path, read, run, write } = workspace();
const recordsOf = (text) => {
  const [names, ...rows] = text
    .trim()
    .split("\n")
    .map((line) => [...line.matchAll(/("[^"]*"|[^,]*)(?:,|$)/g)].map(([, cell]) => cell.replaceAll('"', "")));
  return rows.map((row) => Object.fromEntries(names.map((name, j) => [name, row[j]])));
};
const load = (name) => {
  const bytes = readFileSync(dataPath(`longitudinal/${name}`));
  return recordsOf(String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes));
};
const withBaseline = (rows) =>
  rows.filter(({ visit }) => visit > 0).map((row) => ({ ...row, base: rows.find(({ id }) => id === row.id).y }));

const TRIALS = {
  "BtheB.csv": {
    flags: "--subject subject --time month --arm treatment --reference TAU",
    reference: "TAU",
    shape: (rows) =>
      withBaseline(rows.map((row) => ({ id: row.subject, arm: row.treatment, visit: row.month, y: row.bdi }))),
  },
  "cdystonia.csv": {
    flags: "--subject site,id --time week --arm treat --reference Placebo",
    reference: "Placebo",
    shape: (rows) =>
      withBaseline(
        rows.map((row) => ({ id: `${row.site}_${row.id}`, arm: row.treat, visit: row.week, y: row.twstrs })),
      ),
  },
  "advs.csv.gz": {
    flags: "--subject USUBJID --time AVISITN --arm TRT01P --reference Placebo",
    reference: "Placebo",
    shape: (rows) =>
      rows.map((row) => ({ id: row.USUBJID, arm: row.TRT01P, visit: row.AVISITN, y: row.AVAL, base: row.BASE })),
  },
};

/** Our effects, and R's numbers, both in the alphabet's order of the arms. */
function compare(name, ...more) {
  const { flags, reference, shape } = TRIALS[name];
  // The calculation in R knows of no death.
  const deathless = name.startsWith("advs") ? " --keep-empty SCRFDT" : "";
  run(`${dataPath(`longitudinal/${name}`)} ${flags}${deathless} -o out.csv --report trial.json`);
  const lines = shape(load(name)).map(({ id, arm, visit, base, y }) => [
    id,
    arm === reference ? "control" : arm,
    visit,
    base,
    y,
  ]);
  write("trial.csv", `id,arm,visit,base,y\n${lines.join("\n")}\n`);
  const output = execFileSync(`${process.env.PEERS}/mmrm/bin/Rscript`, ["checks/mmrm.R", path("trial.csv"), ...more], {
    encoding: "utf8",
  });
  const { effects } = JSON.parse(read("trial.json")).trial;
  const arms = effects.length / 4;
  const sorted = [0, 1, 2, 3].flatMap((a) =>
    effects.slice(a * arms, (a + 1) * arms).sort((x, y) => x.arm.localeCompare(y.arm)),
  );
  const means = sorted.map(({ conditionalMean }) => conditionalMean);
  return { ours: [...means.slice(0, arms), ...means], sorted, theirs: output.trim().split(/\s+/).map(Number) };
}

test.each(["cdystonia.csv", "advs.csv.gz"])("%s has mmrm's estimates, and R's under each assumption", (name) => {
  const { ours, theirs } = compare(name);
  expect([ours.length, largestGap(ours, theirs) < 0.002]).toEqual([theirs.length, true]);
});

test("BtheB has those, and their jackknife errors", () => {
  const { ours, sorted, theirs } = compare("BtheB.csv", "jackknife");
  const all = [...ours, ...sorted.map(({ jackknife }) => jackknife.standardError)];
  expect([all.length, largestGap(all, theirs) < 0.002]).toEqual([theirs.length, true]);
});

test("a column named BASE is the baseline", () => {
  run(
    `${SHARED}/cases/baseline_column.csv --subject USUBJID --time AVISITN --arm TRT --reference placebo -o out.csv --report trial.json`,
  );
  expect(JSON.parse(read("trial.json")).trial.effects[0].conditionalMean).toBeCloseTo(-4.4, 0.5);
});

test("ADaM's added rows are marked, carry no flag, keep CHG true and stay empty after a death", () => {
  run(`${dataPath("longitudinal/advs.csv.gz")} ${TRIALS["advs.csv.gz"].flags} -o out.csv`);
  const rows = recordsOf(read("out.csv"));
  const added = rows.filter(({ ADY }) => !Number(ADY));
  expect([rows.length, added.length]).toEqual([230 * 8, 230 * 8 - 1318]);
  for (const { AVAL, BASE, CHG, DTYPE, ANL01FL, DTHADY, AVISITN } of added) {
    const dead = Number(DTHADY) > 0 && 7 * AVISITN > DTHADY;
    expect([AVAL === "NA", DTYPE, ANL01FL]).toEqual([dead, dead ? "NA" : "IMPUTED", "NA"]);
    if (!dead) expect(+CHG).toBeCloseTo(AVAL - BASE, 6);
  }
});

test("toenail's outcome in words must be named, and its printed effect is that of its draws", () => {
  const flags = `${dataPath("longitudinal/toenail.csv")} --subject patientID --time visit --arm treatment --reference itraconazole --baseline 1`;
  expect(run(`${flags} -o out.csv`).stderr).toMatch(/--outcome must name one of .*outcome, time/);
  run(`${flags.replace("baseline 1", "baseline none")} --outcome outcome --draws 20 -o out.csv --report trial.json`);
  const last = recordsOf(read("out.csv")).filter((row) => row[".imp"] > 0 && row.visit === "7");
  const risk = (arm) =>
    mean(
      last.filter(({ treatment }) => treatment === arm).map(({ outcome }) => Number(outcome.startsWith("moderate"))),
    );
  const [effect] = JSON.parse(read("trial.json")).trial.effects;
  expect(effect.riskDifference.estimate).toBeCloseTo(risk("terbinafine") - risk("itraconazole"), 9);
});
