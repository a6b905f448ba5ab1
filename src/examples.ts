// Generated data, for trying things out and for benchmarks. None of it is real.
import { dot, range } from "./math/statistics.ts";
import { Random } from "./random.ts";
import type { NumericMatrix } from "./table/inputs.ts";

export interface Generated extends NumericMatrix<Float32Array> {
  /** The values before gaps were made. */
  truth: Float32Array;
}

/** A few factors plus noise, with gaps at random. */
export function generateMatrix(
  rows: number,
  columns: number,
  { missing = 0.1, factors = Math.min(16, Math.ceil(columns / 4)), seed = 1 } = {},
): Generated {
  const random = new Random(seed, "example");
  const normals = (length: number) => new Float64Array(length).map(() => random.normal());
  const loadings = range(columns).map(() => normals(factors).map((value) => value / Math.sqrt(factors)));
  // Noise comes from a pool: drawing a hundred million normals would take longer than any benchmark.
  const noise = normals(Math.min(rows * columns, 1 << 16));
  const truth = new Float32Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    const scores = normals(factors);
    for (let j = 0; j < columns; j++)
      truth[row * columns + j] = dot(scores, loadings[j]) + 0.4 * noise[random.below(noise.length)];
  }
  return { rows, columns, truth, values: truth.map((value) => (random.uniform() < missing ? NaN : value)) };
}

const spell = (value: number, decimals: number) => (Number.isNaN(value) ? "NA" : value.toFixed(decimals));

const examples = {
  /** Log ratios of 2,000 genes in 24 samples. */
  expression(seed: number) {
    const { rows, columns, values } = generateMatrix(2000, 24, { missing: 0.08, seed });
    const body = range(rows).map((row) => [
      `gene${row + 1}`,
      ...range(columns).map((j) => spell(values[row * columns + j], 3)),
    ]);
    return [["gene", ...range(columns).map((j) => `sample${j + 1}`)], ...body];
  },

  /** Log2 intensities of 1,500 proteins, six against six. The first tenth are changed, and low values tend to go missing. */
  proteomics(seed: number) {
    const random = new Random(seed, "example");
    const body = range(1500).map((row) => {
      const level = 25 + 2.2 * random.normal();
      const spread = 0.4 * Math.sqrt(8 / random.chiSquare(10));
      const change = row < 150 ? (row % 2 ? 1 : -1) * (0.8 + 2 * random.uniform()) : 0;
      const values = range(12).map((j) => level + (j < 6 ? 0 : change) + spread * random.normal());
      const lost = (value: number) => random.uniform() < 0.04 + 0.96 / (1 + Math.exp(2 * (value - 22.5)));
      return [`P${String(row + 1).padStart(4, "0")}`, ...values.map((value) => spell(lost(value) ? NaN : value, 3))];
    });
    return [
      ["protein", ...["control", "treated"].flatMap((group) => range(6).map((j) => `${group}_${j + 1}`))],
      ...body,
    ];
  },

  /** 160 patients over five visits. The drug takes 4 points off by week 12; patients who do badly tend to leave. */
  trial(seed: number) {
    const random = new Random(seed, "example");
    const body = range(160).flatMap((patient) => {
      const [arm, sex, age] = [patient % 2 ? "drug" : "placebo", random.below(2) ? "F" : "M", 30 + random.below(40)];
      const [level, slope] = [40 + 6 * random.normal(), 3 * random.normal() - (patient % 2 ? 7 : 3)];
      const visits = [];
      for (const week of [0, 2, 4, 8, 12]) {
        const score = level + (slope * week) / 12 + 3 * random.normal();
        visits.push([`P${patient + 1}`, arm, sex, String(age), String(week), spell(score, 1)]);
        if (random.uniform() < 0.25 / (1 + Math.exp((42 - score) / 3))) break;
      }
      return visits;
    });
    return [["patient", "arm", "sex", "age", "week", "score"], ...body];
  },
};

export type ExampleName = keyof typeof examples;
export const exampleNames = Object.keys(examples) as ExampleName[];

export function exampleFile(name: ExampleName, seed = 1): { name: string; bytes: Uint8Array } {
  return {
    name: `${name}.tsv`,
    bytes: new TextEncoder().encode(
      examples[name](seed)
        .map((row) => `${row.join("\t")}\n`)
        .join(""),
    ),
  };
}
