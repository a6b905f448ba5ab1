import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { WasmBackend } from "../src/backends/wasm/index.ts";
import { GpuBackend } from "../src/backends/webgpu/index.ts";
import { impute, pool } from "../src/index.ts";
import { buildMatrix } from "../src/matrix.ts";
import { Flock } from "../src/methods/cuckoo/flock.ts";
import { poseProblem } from "../src/methods/cuckoo/problem.ts";
import { Random } from "../src/random.ts";
import { cellsOf, workspace } from "../test/support/files.ts";
import { defaultDevice } from "../test/support/gpu.ts";
import * as oracle from "../test/support/oracle.ts";
import { dataPath, rNumbers } from "./support.ts";

const { atGaps, largestGap, mean, range, rms } = oracle;
const { path, read, run } = workspace();
const textAt = (name) => readFileSync(dataPath(`longitudinal/${name}`), "utf8");
const [dropout, truth] = ["dropout.tsv", "dropout.true.tsv"].map((name) =>
  cellsOf(textAt(name))
    .slice(1)
    .map((row) => row.slice(1).map(Number)),
);
const errorOf = async (table, options) =>
  rms(atGaps(table, (await impute(table, options)).values), atGaps(table, truth));

test.each(["cpu", "gpu"])("the fitness on the %s has the reference values to four digits", async (kind) => {
  const backend =
    kind === "gpu"
      ? new GpuBackend({ device: await defaultDevice(), giveBack() {} }, await WasmBackend.open())
      : await WasmBackend.open();
  const means = dropout[0].map((_, j) => mean(oracle.known(oracle.column(dropout, j))));
  const centred = (table) => table.map((row) => row.map((value, j) => value - means[j]));
  const problem = await poseProblem(
    await buildMatrix(backend.host, 94, 9, (row, values, start) => values.set(centred(dropout)[row], start)),
    { backend, options: {} },
    [],
  );
  const nestOf = (fills) =>
    Float32Array.from(
      fills,
      (fill, gap) => (fill - problem.restore(0, gap)) / (problem.restore(1, gap) - problem.restore(0, gap)),
    );
  const flock = new Flock(backend, problem, 3);
  [problem.lows.map((low) => low + 0.5), nestOf(Array(70).fill(0)), nestOf(atGaps(dropout, centred(truth)))].forEach(
    (nest, i) => backend.write(flock.nest, nest, i * problem.nestStride),
  );
  flock.evaluate();
  expect(largestGap(await backend.read(flock.scores), [0.08968, 0.08716, 0.11974])).toBeLessThan(1e-5);
});

test("the search gets within 0.5% of the optimum from each of 20 seeds", async () => {
  for (const seed of range(20))
    expect((await impute(dropout, { method: "cuckoo", seed })).report.fitness).toBeLessThan(1.005 * 0.06747);
});

test("its RMSE is at least 15% below column means', on this mask and over 20 others", async () => {
  const masks = range(20).map((seed) => {
    const random = new Random(seed);
    const leavers = new Map(Array.from(random.sample(94, 28), (row) => [row, 1 + random.below(4)]));
    return truth.map((row, i) => row.map((value, j) => (j >= 9 - (leavers.get(i) ?? 0) ? NaN : value)));
  });
  for (const tables of [[dropout], masks]) {
    const [ours, means] = await Promise.all(
      ["cuckoo", "mean"].map(async (method) =>
        mean(await Promise.all(tables.map((table) => errorOf(table, { method })))),
      ),
    );
    console.log(`RMSE over ${tables.length} masks: cuckoo ${ours.toFixed(2)}, column means ${means.toFixed(2)}`);
    expect(ours).toBeLessThan(0.85 * means);
  }
});

test("over a sample of the paper's grid, the index of agreement is above its 94.90", () => {
  run(`bench cuckoo ${dataPath("longitudinal/cdystonia.csv")} --repeats 1 --every 5 --report grid.json`);
  expect(mean(JSON.parse(read("grid.json")).results.map(({ agreement }) => agreement[0]))).toBeGreaterThan(94.9);
});

test.each([
  ["cdystonia.csv", "--subject site,id --time week", 654],
  ["BtheB.csv", "--subject subject --time month", 500],
  ["toenail.csv", "--subject patientID --time visit", 2058],
])("%s comes back complete, its known rows unchanged", (name, flags, rows) => {
  run(`${dataPath(`longitudinal/${name}`)} ${flags} -o out.csv`);
  const lines = read("out.csv").trim().split("\n");
  const complete = textAt(name)
    .trim()
    .split("\n")
    .filter((line) => !line.endsWith("NA"));
  expect([lines.length - 1, lines.filter((line) => complete.includes(line))]).toEqual([rows, complete]);
  expect(lines.join("\n")).not.toMatch(/(^|,)(NA)?(,|$)/m);
  const words = (text) => new Set(text.match(/"[^"]*"/g));
  expect(words(read("out.csv"))).toEqual(words(textAt(name)));
});

test("mice reads the draws, and pool agrees with mice::pool", () => {
  run(`${dataPath("longitudinal/BtheB_wide.csv")} --draws 5 -o draws.csv`);
  const script = `fits <- with(mice::as.mids(read.csv("${path("draws.csv")}")), lm(bdi.8m ~ bdi.pre)); p <- mice::pool(fits)$pooled[2, ]
    cat(format(c(p$estimate, p$t, p$df, p$fmi, sapply(fits$analyses, function(fit) coef(summary(fit))[2, 1:2])), digits = 12))`;
  const [estimate, total, df, fmi, ...each] = rNumbers("-e", script);
  const ours = pool({
    estimates: each.filter((_, i) => i % 2 === 0),
    standardErrors: each.filter((_, i) => i % 2),
    completeDf: 98,
  });
  expect(ours.between).toBeGreaterThan(0);
  expect(
    largestGap([ours.estimate, ours.standardError ** 2, ours.df, ours.fmi], [estimate, total, df, fmi]),
  ).toBeLessThan(1e-6);
});
