// One suite of awkward tables, for every method.
import { describe, expect, test } from "vitest";
import { generateMatrix, impute, InputError, methodNames } from "../src/index.ts";
import { atGaps, column, known, largestGap, mean, nested, range } from "./support/oracle.ts";

const base = nested(generateMatrix(120, 5, { seed: 4 })).map((row) => row.map((value) => value + 3));
const beside = (table, valueAt) => table.map((row, i) => [...row, valueAt(row, i)]);
const truth = nested({ ...generateMatrix(120, 5, { missing: 0 }) });

describe.each(methodNames)("%s", (method) => {
  const run = (table, options = {}) => impute(table, { method, ...options });
  const fill = async (table, options) => (await run(table, options)).values;
  const withoutLast = (table) => table.map((row) => row.slice(0, -1));
  const expectSensible = (table, values, rangeOf = (j) => known(column(table, j))) =>
    table[0].forEach((_, j) => {
      const [low, high] = [Math.min(...rangeOf(j)), Math.max(...rangeOf(j))];
      const margin = 0.51 * (high - low);
      expect(
        column(values, j).every((value) => value >= low - margin && value <= high + margin),
        `column ${j}`,
      ).toBe(true);
    });

  test("a column with no known value is kept, left empty and named", async () => {
    const { values, report } = await run(beside(base, () => NaN));
    expect(column(values, 5).every(Number.isNaN)).toBe(true);
    expect(report).toMatchObject({ unfilled: 120, unfilledColumns: [{ name: "V6", gaps: 120 }] });
    expect(withoutLast(values)).toEqual(await fill(base));
  });

  test("a row with no known value gets the model's mean, and is flagged", async () => {
    const { values, report } = await run([...base, base[0].map(() => NaN)]);
    expect(report.emptyRows).toEqual([121]);
    const means = base[0].map((_, j) => mean(known(column(base, j))));
    expect(largestGap(values[120], means)).toBeLessThan(method === "downshift" ? 5 : 0.2);
    expect(values[120]).not.toContain(0);
  });

  test.each([(_, i) => (i % 7 ? 0.1 : NaN), (_, i) => (i === 3 ? 0.1 : NaN)])(
    "a constant column, or one known value, gives that value",
    async (valueAt) => {
      const values = await fill(beside(base, valueAt));
      expect(new Set(column(values, 5))).toEqual(new Set([0.1]));
      expect(withoutLast(values)).toEqual(await fill(base));
    },
  );

  test.each([
    ["twin columns", (row) => row[0]],
    ["an exact sum", (row) => row[0] + row[1]],
  ])("%s: fills are finite and steady, and on the line under a linear model", async (_, rule) => {
    const table = beside(truth, rule).map((row, i) => (i % 6 ? row : row.with(i % 4 ? 5 : 0, NaN)));
    const values = await fill(table);
    expectSensible(table, values);
    const offLine = Math.max(...values.map((row) => Math.abs(rule(row) - row[5])));
    expect(offLine).toBeLessThan(/^(auto|emma|em|mixture|svd|lls)$/.test(method) ? 0.05 : Infinity);
    const nudged = await fill(table.with(1, table[1].with(0, table[1][0] + 1e-4)));
    expect(largestGap(atGaps(table, values), atGaps(table, nudged))).toBeLessThan(method === "cuckoo" ? 0.3 : 0.01);
  });

  test("two columns never known together get sensible fills and a warning", async () => {
    const table = truth.map((row, i) => row.with(i % 2, NaN));
    const { values, report } = await run(table);
    expectSensible(table, values);
    expect(report.warnings.join()).toMatch(/"V1" and "V2" are never known together/);
  });

  test.each([
    [10, 20_000, 0.1],
    [2, 5, 0.2],
    [30, 1, 0.3],
    [30, 4, 0],
    [200, 30, 0.3],
    [300, 20, 0.9],
  ])("%i x %i with a share of %f missing", async (rows, columns, missing) => {
    const table = nested(generateMatrix(rows, columns, { missing }));
    const { values, report } = await run(table, method === "cuckoo" ? { generations: 2 } : {});
    expect(report.filled).toBe(atGaps(table, table).length);
    // A wide matrix's fills, and carried values, come from other columns.
    const all = known(table.flat()).sort((a, b) => a - b);
    expectSensible(
      table.map((row) => row.slice(0, 50)),
      values,
      rows < columns || method === "locf" ? () => [all[0], all.at(-1)] : undefined,
    );
  });

  test.each([
    ["times 1e20", (value) => value * 1e20, (value) => value / 1e20],
    ["plus 1e9", (value) => value + 1e9, (value) => value - 1e9],
  ])("one column %s", async (_, there, back) => {
    const change = (table, how) => table.map((row) => row.with(2, how(row[2])));
    const values = change(await fill(change(base, there)), back);
    expect(largestGap(values.flat(), (await fill(base)).flat())).toBeLessThan(
      /^(emma|em|mixture|cuckoo)$/.test(method) ? 1e-3 : 10,
    );
  });

  test("an infinity is an error that names the cell and --missing, which makes it a gap", async () => {
    const table = base.with(6, base[6].with(1, -Infinity));
    await expect(run(table)).rejects.toThrow(InputError);
    await expect(run(table)).rejects.toThrow(/row 7, column "V2" is -Inf.*--missing/);
    expect(Number.isFinite((await fill(table, { missing: "Inf" }))[6][1])).toBe(true);
  });

  test("two identical incomplete rows get identical fills, unless the method is random", async () => {
    const twin = truth[0].with(1, NaN).with(3, NaN);
    const values = await fill([twin, ...base, twin]);
    expect(String(values[0]) === String(values.at(-1))).toBe(!/^(cuckoo|downshift)$/.test(method));
  });

  test("at the iteration cap fills are finite, and an iterating method says that it has not converged", async () => {
    const { values, report } = await run(base, { iterations: 1 });
    expect(values.flat().every(Number.isFinite)).toBe(true);
    expect(report.converged).toBe(/^(knn|lls|mean|locf|downshift)$/.test(method));
  });

  test("a mixed table's levels are filled with its own, and its ids, dates and notes pass through", async () => {
    const records = truth.map(([x, y], i) => ({
      id: i === 5 ? "NA" : `p${i}`,
      x,
      y: i % 9 ? y : null,
      group: i % 10 === 1 ? null : x > 0.5 ? "high" : x < -0.5 ? "None" : "mid",
      smokes: i % 8 === 2 ? null : Number(x > 0),
      seen: i % 5 ? `2020-01-0${1 + (i % 3)}` : null,
      event: i % 20 ? null : "died",
    }));
    const { values, report } = await run(records);
    expect(report.columns).toEqual({
      number: ["x", "y", "smokes"],
      category: ["group"],
      id: ["id"],
      annotation: ["seen", "event"],
    });
    expect(
      values.every(({ group, smokes }) => ["high", "mid", "None"].includes(group) && [0, 1].includes(smokes)),
    ).toBe(true);
    const passing = ({ id, seen, event }) => [id, seen, event];
    expect(values.map(passing)).toEqual(records.map(passing));
  });
});

test("a categorical fill follows the other columns", async () => {
  const records = range(200).map((i) => ({
    x: (i % 3) * 5 + truth[i % 120][0],
    y: (i % 3 === 1) * 5 + truth[i % 120][1],
    kind: i % 10 ? "abc"[i % 3] : null,
  }));
  expect((await impute(records)).values.map(({ kind }) => kind)).toEqual(range(200).map((i) => "abc"[i % 3]));
});
