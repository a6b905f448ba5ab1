// A trial's design, and what is said of it.
import { Matrix, solve } from "ml-matrix";
import { expect, test } from "vitest";
import { simulatedTrial, TRIAL, trialErrorRates } from "../bench/simulations.mjs";
import { impute, imputeFile, methodsSentence, summaryLines } from "../src/index.ts";
import { htmlReport } from "../src/report/html.ts";
import { cellsOf, textOf } from "./support/files.ts";
import { mean, range } from "./support/oracle.ts";

const rows = simulatedTrial(3, { effect: -3, patients: 120 });
const run = (table = rows, options = {}) => impute(table, { ...TRIAL, draws: 20, ...options });
const trialOf = async (table, options) => (await run(table, options)).report.trial;
const lastOf = (table) => table.filter(({ week }) => week === 16);
const armEffect = (table, valueOf, ...terms) =>
  solve(
    new Matrix(table.map((row) => [Number(row.arm === "drug"), 1, ...terms.map((term) => term(row))])),
    Matrix.columnVector(table.map(valueOf)),
  ).get(0, 0);
const csvOf = (table) => ({
  name: "trial.csv",
  bytes: Buffer.from([Object.keys(table[0]), ...table.map(Object.values)].map((row) => `${row.join()}\n`).join("")),
});

test("a baseline column and a baseline visit give one result, and are named", async () => {
  const asVisit = rows.flatMap(({ base, ...row }) =>
    row.week === 4 ? [{ ...row, week: 0, score: base }, row] : [row],
  );
  const [column, visit] = [await trialOf(), await trialOf(asVisit)];
  expect([column.adjusted, visit.adjusted]).toEqual([["the baseline (base)"], ["the baseline (score at 0)"]]);
  expect(visit.effects.map(({ conditionalMean }) => conditionalMean)).toEqual(
    column.effects.map(({ conditionalMean }) => expect.closeTo(conditionalMean, 6)),
  );
});

test("a first visit after randomisation is not taken for the baseline", async () => {
  const bare = rows.map(({ id, arm, week, score }) => ({ id, arm, week, score }));
  await expect(run(bare)).rejects.toThrow(/the baseline is not clear.*"4".*none/);
  expect((await trialOf(bare, { baseline: "none" })).visits).toHaveLength(8);
  expect((await trialOf(bare, { baseline: 4 })).visits).toHaveLength(6);
});

test("the effects are those of the tables that are written, covariates and a delta included", async () => {
  const sited = rows.map((row) => ({ ...row, site: 701 + (row.id % 3) }));
  const { values, draws, report } = await run(sited, { covariates: "site", assume: "cir", delta: 1.5 });
  const terms = [(row) => row.base, (row) => Number(row.site === 702), (row) => Number(row.site === 703)];
  const effectIn = (table) => armEffect(lastOf(table), (row) => row.score, ...terms);
  const { conditionalMean, estimate } = report.trial.effects[3];
  expect([effectIn(values), mean(draws.map(effectIn))]).toEqual(
    [conditionalMean, estimate].map((own) => expect.closeTo(own, 6)),
  );
  for (const words of [summaryLines(report).join(), methodsSentence(report), await htmlReport("a", report)])
    expect(words).toMatch(/shifted by 1.5 in drug/);
});

test("the jackknife's error is that of leaving each patient out", async () => {
  const small = simulatedTrial(5, { patients: 30, visits: 3 });
  const effectOf = async (table) => (await trialOf(table, { draws: 2 })).effects[1];
  const without = [];
  for (const id of range(30)) without.push((await effectOf(small.filter((row) => row.id !== id))).conditionalMean);
  const variance = 29 * mean(without.map((value) => (value - mean(without)) ** 2));
  expect((await effectOf(small)).jackknife.standardError).toBeCloseTo(Math.sqrt(variance), 4);
});

test("each patient follows the assumption in their column", async () => {
  const mixed = rows.map((row) => ({ ...row, strategy: row.id % 4 === 1 ? "JR" : null }));
  const [own, mar, j2r] = [await run(mixed, { assume: "strategy" }), await run(), await run(rows, { assume: "j2r" })];
  expect(own.values.map(({ score }) => score)).toEqual(
    rows.map(({ id }, i) => expect.closeTo((id % 4 === 1 ? j2r : mar).values[i].score, 6)),
  );
  expect(own.report.trial.effects.at(-1).assumption).toBe("by patient");
});

test("visits after the day of a death stay empty, and those before it are filled", async () => {
  const dying = rows.map((row) =>
    row.id === 7 ? { ...row, score: row.week > 4 ? null : 50, death_day: 60 } : { ...row, death_day: null },
  );
  const { values, report } = await run(dying, { keepEmpty: "death_day" });
  expect(values.filter(({ id }) => id === 7).map(({ score }) => Number.isFinite(score))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(report.trial.patients).toBe(119);
});

test.each([
  ["words", (score) => (score < 47 ? "yes" : "no"), {}, (row) => row.score === "yes"],
  ["0 and 1", (score) => Number(score < 47), {}, (row) => row.score === 1],
  ["a threshold", Number, { responder: "change<=-10%" }, (row) => row.score <= 0.9 * row.base],
])(
  "a response in %s has the risk difference of its draws, and an odds ratio to match",
  async (_, spell, options, responds) => {
    const table = rows.map((row) => ({ ...row, score: row.score && spell(row.score) }));
    const { draws, report } = await run(table, options);
    const differences = draws.map((draw) =>
      armEffect(
        lastOf(draw),
        (row) => Number(responds(row)),
        (row) => row.base,
      ),
    );
    const [{ riskDifference, oddsRatio }] = report.trial.effects;
    expect(riskDifference.estimate).toBeCloseTo(mean(differences), 6);
    expect(Math.log(oddsRatio.estimate) / riskDifference.estimate).toBeGreaterThan(3.5);
  },
);

test("the tipping grid has the p of a run with those deltas, and is plotted", async () => {
  const { report, view } = await imputeFile(csvOf(rows), { ...TRIAL, draws: 20 });
  const { delta, referenceDelta, p } = report.trial.tippingGrid[100];
  const shifted = await trialOf(rows, { delta: `drug=${delta},placebo=${referenceDelta}` });
  expect(shifted.effects[0].p / p).toBeCloseTo(1, 4);
  expect(await htmlReport("a", report, (await view()).overview())).toMatch(/Tipping points of drug/);
});

test("draws of a score that is never negative stay so, unless that would move the effect", async () => {
  const floored = (offset) => rows.map((row) => ({ ...row, score: row.score && Math.max(0, row.score - offset) }));
  const { draws, report } = await run(floored(33));
  expect([Math.min(...draws.flat().map(({ score }) => score)) >= 0, report.trial.bounds]).toEqual([
    true,
    expect.stringMatching(/held at 0/),
  ]);
  expect((await trialOf(floored(48), { delta: -6 })).bounds).toMatch(/may be negative/);
});

test("--where and --windows take one parameter's rows nearest to the planned days, and the rest pass through", async () => {
  const seen = rows.filter(({ score }) => score !== null);
  const irregular = seen.flatMap((row, i) => {
    const own = { param: "SCORE", ...row, week: row.week + ((i % 5) - 2) / 4 };
    return [
      own,
      { ...own, param: "PULSE", score: null },
      ...(i % 9 ? [] : [{ ...own, week: row.week + 1.5, score: 99 }]),
    ];
  });
  const { bytes, report } = await imputeFile(csvOf(irregular), {
    ...TRIAL,
    where: "param=score",
    windows: "4,8,12,16",
  });
  expect(report.trial.effects[1].conditionalMean).toBeCloseTo((await trialOf()).effects[1].conditionalMean, 6);
  const given = new Set(textOf(csvOf(irregular).bytes).split("\n"));
  const added = cellsOf(textOf(bytes), ",").filter((row) => !given.has(row.join()));
  const missed = rows.filter(({ score }) => score === null);
  expect(added.map((row) => row.slice(0, 4))).toEqual(
    missed.map(({ id, arm, week }) => ["SCORE", `${id}`, arm, `${week}`]),
  );
});

test.each([
  [{ delta: "1,5" }, /--delta takes X, or ARM=X/],
  [{ method: "locf" }, /--method locf has nothing to fill/],
  [{ assume: "jump" }, /--assume takes one of mar/],
  [{ covariates: "week" }, /more than one week/],
  [{ responder: "half" }, /--responder takes a threshold/],
])("%o is refused", (options, message) => expect(run(rows, { ...options, draws: undefined })).rejects.toThrow(message));

test("with no effect few trials reject, and intervals cover one that is there", async () => {
  const { "mar covers": covers, ...rejects } = await trialErrorRates(40);
  expect(Math.max(...Object.values(rejects).flat())).toBeLessThan(0.16);
  expect(Math.min(...covers)).toBeGreaterThan(0.84);
});

const renamed = (names) =>
  rows
    .flatMap(({ base, ...row }) => (row.week === 4 ? [{ ...row, week: 0, score: base }, row] : [row]))
    .map((row) => ({ ...row, week: names[row.week / 4] }));

test("a later visit is no baseline, whatever its name begins with", async () => {
  const { adjusted } = await trialOf(renamed(["Baseline", "Week 4", "Predose week 8", "Week 12", "Week 16"]));
  expect(adjusted).toEqual(["the baseline (score at Baseline)"]);
});

test("a first visit that repeats the baseline column is no outcome, and a covariate's name alone makes no strata", async () => {
  const table = renamed([1, 2, 3, 4, 5]).map((row) => ({
    ...row,
    base: rows[4 * row.id].base,
    inventory: row.id % 23,
  }));
  const { visits, adjusted } = await trialOf(table, { covariates: "inventory" });
  expect([visits[0].visit, adjusted[1]]).toEqual(["2", "inventory"]);
});

const adam = rows.map(({ id, arm, week, base, score }) => ({
  USUBJID: `S${id}`,
  arm,
  AVISITN: week,
  PARAMCD: "Y",
  AVAL: score,
  BASE: base,
  CHG: score && Number((score - base).toFixed(2)),
  DTYPE: "",
}));
const ADAM = { subject: "USUBJID", time: "AVISITN", draws: undefined };

test("a change has its score's effect and standard errors, and takes no threshold on a change", async () => {
  const [score, change] = [await run(adam, { ...ADAM, errors: true }), await run(adam, { ...ADAM, outcome: "CHG" })];
  expect(change.report.trial.effects[1].conditionalMean).toBeCloseTo(score.report.trial.effects[1].conditionalMean, 6);
  const gap = adam.findIndex(({ AVAL }) => AVAL === null);
  expect([change.values[gap].AVAL, score.errors[gap].CHG]).toEqual(
    [score.values[gap].AVAL, score.errors[gap].AVAL].map((own) => expect.closeTo(own, 2)),
  );
  await expect(run(adam, { ...ADAM, outcome: "CHG", responder: "change<=-5" })).rejects.toThrow(/a change already/);
});

test("rows that are imputed already do not count as seen", async () => {
  const carried = adam.map((row) => (row.AVAL ? row : { ...row, AVAL: row.BASE, CHG: 0, DTYPE: "BOCF" }));
  await expect(run(carried, ADAM)).rejects.toThrow(/imputed already.*--where DTYPE=/);
  const [kept, clean] = [await trialOf(carried, { ...ADAM, where: "DTYPE=" }), await trialOf()];
  expect(kept.effects[0].conditionalMean).toBeCloseTo(clean.effects[0].conditionalMean, 6);
});
