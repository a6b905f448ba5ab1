// Do analyses that follow an imputation keep their error rates? `node bench/simulations.mjs` prints the docs' figures.
import cdf from "@stdlib/stats-base-dists-t-cdf";
import { fileURLToPath } from "node:url";
import { exampleFile, impute, pool } from "../dist/node/index.js";

const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const rowsOf = (name, seed) =>
  new TextDecoder()
    .decode(exampleFile(name, seed).bytes)
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));

/** Student's two-sample comparison. */
function compare(a, b) {
  const squares = (values) => values.reduce((total, value) => total + (value - mean(values)) ** 2, 0);
  const df = a.length + b.length - 2;
  const variance = ((squares(a) + squares(b)) / df) * (1 / a.length + 1 / b.length);
  const estimate = mean(b) - mean(a);
  return {
    estimate,
    variance,
    df,
    p: Math.min(a.length, b.length) < 2 ? 1 : 2 * cdf(-Math.abs(estimate) / Math.sqrt(variance), df),
  };
}

const pooled = (fits) =>
  pool({
    estimates: fits.map((fit) => fit.estimate),
    variances: fits.map((fit) => fit.variance),
    completeDf: fits[0].df,
  });

/** Six against six with random and low-value gaps: the share of unchanged and of changed proteins that t-tests reject at 5%. */
export async function proteomics(seeds) {
  const rejected = {};
  for (let seed = 1; seed <= seeds; seed++) {
    const [[, ...names], ...body] = rowsOf("proteomics", seed);
    const matrix = {
      rows: body.length,
      columns: 12,
      names,
      values: Float64Array.from(body.flatMap((row) => row.slice(1))),
    };
    const groups = "(.*)_\\d+";
    const tables = {
      "--draws 20 --groups": (await impute(matrix, { draws: 20, groups })).draws,
      "--draws 20": (await impute(matrix, { draws: 20 })).draws,
      "best guess": [(await impute(matrix)).values],
      downshift: [(await impute(matrix, { method: "downshift" })).values],
      "gaps dropped": [matrix.values],
    };
    for (const [name, completed] of Object.entries(tables)) {
      const own = (rejected[name] ??= { unchanged: [], changed: [] });
      body.forEach((_, row) => {
        const fits = completed.map((values) =>
          compare(
            ...[0, 6].map((first) =>
              [...values.subarray(12 * row + first, 12 * row + first + 6)].filter(Number.isFinite),
            ),
          ),
        );
        own[row < 150 ? "changed" : "unchanged"].push(Number((fits.length > 1 ? pooled(fits) : fits[0]).p < 0.05));
      });
    }
  }
  return Object.fromEntries(
    Object.entries(rejected).map(([name, { unchanged, changed }]) => [
      name,
      { unchanged: mean(unchanged), changed: mean(changed) },
    ]),
  );
}

/** Drop-out that depends on the last score: how often the 95% interval of the week-12 difference covers the true -4. */
export async function trialCoverage(seeds, options = {}) {
  const results = [];
  for (let seed = 1; seed <= seeds; seed++) {
    const [names, ...body] = rowsOf("trial", seed);
    const records = body.map((row) =>
      Object.fromEntries(row.map((cell, j) => [names[j], j < 3 ? cell : Number(cell)])),
    );
    const { draws } = await impute(records, { subject: "patient", time: "week", draws: 20, seed, ...options });
    const final = (table, arm) => table.filter((row) => row.week === 12 && row.arm === arm).map((row) => row.score);
    results.push(pooled(draws.map((table) => compare(final(table, "placebo"), final(table, "drug")))));
  }
  return {
    coverage: mean(results.map(({ low, high }) => Number(low < -4 && -4 < high))),
    estimate: mean(results.map(({ estimate }) => estimate)),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.table(await proteomics(10));
  console.table({
    "--draws 20": await trialCoverage(1000),
    "--draws 20 --arm": await trialCoverage(1000, { arm: "arm", reference: "placebo" }),
  });
}
