// Do pooled intervals after `--draws` cover the truth on patient tables? `node bench/coverage.mjs [RUNS [RSCRIPT]]` prints
// the docs' figures, and with an Rscript that has mice, mice's on the same tables.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { randomLcg, randomNormal, randomPoisson } from "d3-random";
import { inverse, Matrix } from "ml-matrix";
import { impute, pool } from "../dist/node/index.js";

const DRAWS = 10;
const logistic = (x) => 1 / (1 + Math.exp(-x));
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const families = {
  normal: { mean: (x) => x, variance: () => 1 },
  binomial: { mean: logistic, variance: (mu) => mu * (1 - mu) },
  poisson: { mean: Math.exp, variance: (mu) => mu },
};

/** The first term's coefficient in a generalised linear model with an intercept. */
function fitModel(table, { response, terms = () => [], family = "normal" }) {
  const design = new Matrix(table.map((row) => [...terms(row), 1].map(Number)));
  const own = families[family];
  let [coefficients, covariance, residuals] = [Matrix.zeros(design.columns, 1)];
  for (let step = 0; step < (family === "normal" ? 2 : 12); step++) {
    const fitted = design.mmul(coefficients).getColumn(0).map(own.mean);
    residuals = table.map((row, i) => response(row) - fitted[i]);
    covariance = inverse(design.transpose().mulRowVector(fitted.map(own.variance)).mmul(design));
    coefficients = coefficients.add(covariance.mmul(design.transpose().mmul(Matrix.columnVector(residuals))));
  }
  const df = design.rows - design.columns;
  const scale = family === "normal" ? (mean(residuals.map((r) => r * r)) * design.rows) / df : 1;
  return { estimate: coefficients.get(0, 0), variance: scale * covariance.get(0, 0), df };
}

const y = (row) => row.y;
const armOf = (random) => (random.uniform() < 0.5 ? "drug" : "placebo");
const isDrug = (row) => Number(row.arm === "drug");
const byCovariate = (row) => logistic(row.x - 0.6);

/** `row` makes a row from a normal x, and `lost` is its chance to lack the column `lacks`. */
export const studies = {
  "a covariate's slope, missing by the outcome": {
    rows: 200,
    truth: 0.5,
    row: (random, x) => ({ x, y: 0.5 * x + random.normal() }),
    lacks: "x",
    lost: (row) => logistic(row.y - 0.6),
    terms: (row) => [row.x],
  },
  "an arm's effect beside 20 numeric columns": {
    rows: 200,
    truth: -4,
    row(random, x) {
      const arm = armOf(random);
      const labs = Array.from({ length: 19 }, (_, j) => [`lab${j + 1}`, 50 + 5 * x + 8 * random.normal()]);
      return { arm, x, ...Object.fromEntries(labs), y: 50 - 4 * isDrug({ arm }) + 4 * x + 6 * random.normal() };
    },
    terms: (row) => [isDrug(row), row.x],
  },
  "a rare event's log odds ratio": {
    rows: 500,
    truth: 1.2,
    row: (random, x) => ({ x, z: random.normal(), y: Number(random.uniform() < logistic(1.2 * x - 2.6)) }),
    terms: (row) => [row.x],
    family: "binomial",
  },
  "the effect of a level that 5% have": {
    rows: 500,
    truth: 2,
    row(random, x) {
      const lot = random.uniform();
      const group = lot < 0.05 ? "rare" : lot < 0.5 ? "first" : "second";
      return { x, group, y: 2 * (group === "rare") + 0.5 * x + random.normal() };
    },
    lacks: "group",
    terms: (row) => [row.group === "rare", row.x],
  },
  "a count's log rate ratio": {
    rows: 400,
    truth: -0.7,
    row(random, x) {
      const arm = armOf(random);
      return { arm, x, y: random.poisson(Math.exp(0.3 - 0.7 * isDrug({ arm }) + 0.4 * x))() };
    },
    terms: (row) => [isDrug(row), row.x],
    family: "poisson",
  },
  "the share of zeros in a half-zero, lognormal column": {
    rows: 400,
    truth: 0.5,
    row: (random, x) => ({ x, y: random.uniform() < logistic(x) ? Math.exp(0.5 * x + random.normal()) : 0 }),
    response: (row) => Number(row.y === 0),
  },
  "a lognormal mean": {
    rows: 400,
    truth: Math.exp(1.25),
    row: (random, x) => ({ x, y: Math.exp(0.75 + 0.6 * x + 0.8 * random.normal()) }),
  },
  "arm x covariate": {
    rows: 400,
    truth: 0.6,
    row(random, x) {
      const arm = armOf(random);
      return { arm, x, y: 0.5 * x + isDrug({ arm }) * (0.5 + 0.6 * x) + random.normal() };
    },
    terms: (row) => [isDrug(row) * row.x, isDrug(row), row.x],
  },
  "a quadratic term": {
    rows: 400,
    truth: 0.3,
    row: (random, x) => ({ x, z: random.normal(), y: 0.5 * x + 0.3 * x * x + random.normal() }),
    lost: () => 0.4,
    terms: (row) => [row.x ** 2, row.x],
  },
};

function tablesOf({ rows, row, lacks = "y", lost = byCovariate }, runs) {
  const uniform = randomLcg(1);
  const random = { uniform, normal: randomNormal.source(uniform)(), poisson: randomPoisson.source(uniform) };
  return Array.from({ length: runs }, () => {
    return Array.from({ length: rows }, () => {
      const own = row(random, random.normal());
      return random.uniform() < lost(own) ? { ...own, [lacks]: null } : own;
    });
  });
}

function judge(study, drawn) {
  const results = drawn.map((draws) => {
    const fits = draws.map((table) => fitModel(table, { response: y, ...study }));
    const [estimates, variances] = ["estimate", "variance"].map((part) => fits.map((fit) => fit[part]));
    return pool({ estimates, variances, completeDf: fits[0].df });
  });
  return {
    estimate: mean(results.map(({ estimate }) => estimate)),
    coverage: mean(results.map(({ low, high }) => Number(low < study.truth && study.truth < high))),
  };
}

export async function coverage(study, runs) {
  const drawn = [];
  for (const table of tablesOf(study, runs))
    drawn.push((await impute(table, { draws: DRAWS, seed: drawn.length + 1 })).draws);
  return judge(study, drawn);
}

function miceCoverage(study, runs, rscript) {
  const tables = tablesOf(study, runs);
  const { lacks = "y" } = study;
  const lines = tables.flatMap((table, run) => table.map((row) => [run, ...Object.values(row)].join()));
  const input = [["run", ...Object.keys(tables[0][0])].join(), ...lines].join("\n");
  const script = fileURLToPath(new URL("peers/mice.R", import.meta.url));
  const output = execFileSync(rscript, [script, lacks, DRAWS], { input, encoding: "utf8", maxBuffer: 2 ** 30 });
  const cells = output.split("\n").map((cell) => (Number.isNaN(Number(cell)) ? cell : Number(cell)));
  let next = 0;
  const complete = (table) => table.map((row) => ({ ...row, [lacks]: row[lacks] ?? cells[next++] }));
  return judge(
    study,
    tables.map((table) => Array.from({ length: DRAWS }, () => complete(table))),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [runs = 300, rscript] = process.argv.slice(2);
  const shown = (found) => `${found.estimate.toFixed(3)}, ${(100 * found.coverage).toFixed(0)}%`;
  for (const [name, study] of Object.entries(studies)) {
    const theirs = rscript ? [shown(miceCoverage(study, +runs, rscript))] : [];
    console.log([name, +study.truth.toFixed(2), shown(await coverage(study, +runs)), ...theirs].join(" | "));
  }
}
