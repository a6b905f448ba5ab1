import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { apply, fit, generateMatrix, loadModel, saveModel } from "../src/index.ts";
import { atGaps, largestGap, nested, rms } from "./support/oracle.ts";

const matrix = generateMatrix(700, 8, { missing: 0.15 });
const [rows, truth] = [nested(matrix), nested({ ...matrix, values: matrix.truth })];
// The first column is complete when the model is fitted.
const [training, later] = [rows.slice(0, 600).map((row, i) => row.with(0, truth[i][0])), rows.slice(600)];

test.each(["auto", "em", "mixture", "emma", "svd", "mean", "downshift"])(
  "a saved %s model fills each row on its own",
  async (method) => {
    const { model } = await fit(training, { method });
    const { values, errors, report } = await apply(loadModel(saveModel(model)), later, { errors: true });
    expect(values).toEqual((await apply(model, later)).values);
    expect(report).toMatchObject({ method, filled: atGaps(later, later).length, unfilled: 0 });
    expect(atGaps(later, errors).every((error) => error > 0)).toBe(true);
    expect(rms(atGaps(later, values), atGaps(later, truth.slice(600)))).toBeLessThan(
      { mean: 1.3, downshift: 3 }[method] ?? 0.65,
    );
    expect((await apply(model, later.toReversed())).values.toReversed()).toEqual(values);
    for (const row of [0, 1, 2, 3]) expect((await apply(model, [later[row]])).values[0]).toEqual(values[row]);
  },
);

test("no centre in a model is a row of the data, not even a lone outlier", async () => {
  const outlier = [40, -35, 50, -45, 30, 60, -20, 25];
  const { model } = await fit([...training, outlier], { method: "mixture" });
  const mixtures = model.fitted.parameters.members
    .filter(({ kind }) => kind === "mixture")
    .map(({ parameters }) => parameters);
  expect(mixtures.length).toBeGreaterThan(0);
  const z = outlier.map((value, j) => (value - model.scales[j].centre) / model.scales[j].spread);
  for (const { components, precisions, ranking } of mixtures) {
    for (let k = 0; k < components; k++) {
      expect(rms(precisions.subarray(256 * k + 240, 256 * k + 248), z)).toBeGreaterThan(3);
      expect(
        rms(
          z.map((_, j) => ranking[(j * ranking.length) / 16 + k] / -2),
          z,
        ),
      ).toBeGreaterThan(3);
    }
  }
  for (const method of ["knn", "lls", "cuckoo"])
    await expect(fit(training, { method })).rejects.toThrow(/from the rows themselves/);
});

test("columns match by name; a new level is kept and named, and an absent one can be a fill", async () => {
  const { model } = await fit(truth.map(([x, y]) => ({ x, y, kind: x > 0 ? "up" : "down" })));
  const { values, report } = await apply(model, [
    { kind: "sideways", Y: 0.5, extra: "e", x: null },
    { kind: null, Y: 0, extra: null, x: 2 },
  ]);
  expect(values).toEqual([
    { kind: "sideways", Y: 0.5, extra: "e", x: expect.any(Number) },
    { kind: "up", Y: 0, extra: null, x: 2 },
  ]);
  expect(report.warnings.join()).toMatch(/"sideways" in kind/);
  await expect(apply(model, [{ x: 1 }])).rejects.toThrow(/not here: y, kind/);
});

test("a damaged or foreign model is refused", async () => {
  const text = saveModel((await fit(training, { method: "mixture" })).model);
  const damaged = [
    text.slice(0, 500),
    "{}",
    "null",
    text.replace(/"version":\d+/, '"version":99'),
    text.replace(/"weight":[\d.]+/, '"weight":0.9'),
    readFileSync("test/fixtures/model-v1.json", "utf8").replace(/"weight":[\d.]+/, '"weight":0.9'),
    text.replace(/"precision":".{8}/, '"precision":"'),
    text.replace(/"spread":[\d.]+/, '"spread":0'),
    text.replace('"components":', '"components":1'),
  ];
  for (const each of damaged) expect(() => loadModel(each)).toThrow(/model/);
});

test("a model of format version 1 still opens, and fills as it did", async () => {
  const { rows: input, expected } = JSON.parse(readFileSync("test/fixtures/model-v1.expected.json", "utf8"));
  const { values } = await apply(loadModel(readFileSync("test/fixtures/model-v1.json", "utf8")), input);
  expect(largestGap(values.flat(), expected.flat())).toBeLessThan(1e-4);
});

test("a model of format version 2, with visits, types and a derived column, fills as it did", async () => {
  const { rows: input, expected } = JSON.parse(readFileSync("test/fixtures/model-v2.expected.json", "utf8"));
  const { values } = await apply(loadModel(readFileSync("test/fixtures/model-v2.json", "utf8")), input);
  const nearly = (row) => ({ ...row, score: expect.closeTo(row.score, 3), change: expect.closeTo(row.change, 3) });
  expect(values).toEqual(expected.map(nearly));
});
