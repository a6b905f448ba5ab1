// A column's linear regression on the others, with the uncertainty of its slopes drawn in.
import type { Host } from "../../backends/backend.ts";
import { cholesky, solve, solveBackward } from "../../math/linear.ts";
import { dot, range } from "../../math/statistics.ts";
import type { Random } from "../../random.ts";
import { CrossProduct, multiply } from "../../routines/dense.ts";
import type { Examples } from "../../routines/forest.ts";

/** Times (predictors / rows)^2: nothing where rows are ample, so that effects are not shrunk. */
const RIDGE = 0.5;
const LEAST_RIDGE = 1e-5;

/** The centred cross-products of rows that end in a 1, and their means. */
export async function centredGram(host: Host, values: Float32Array, rows: number, stride: number) {
  const gram = await host.scope(() => {
    const dense = { rows, stride, cells: host.lend(values) };
    const product = new CrossProduct(host, rows, stride, stride);
    product.add(dense, dense);
    return host.read(product.total());
  });
  const means = gram.slice(-stride).map((total) => total / rows);
  return { means, at: (i: number, j: number) => gram[i * stride + j] - rows * means[i] * means[j] };
}

/**
 * A row of `examples` is `predictors` inputs, then its targets, and last a 1. Known rows get their fitted values, and the
 * others predictions from drawn slopes.
 */
export async function regress(
  host: Host,
  { inputs, width, rows, known, outputs }: Examples,
  predictors: number,
  random?: Random,
): Promise<Float32Array> {
  const { means, at } = await centredGram(host, inputs, known, width);
  const ridge = known * (LEAST_RIDGE + RIDGE * (predictors / known) ** 2);
  const all = range(predictors);
  const factor = cholesky(all.map((i) => Float64Array.from(all, (j) => at(i, j) + (i === j ? ridge : 0))));
  const pitch = 8 * Math.ceil(outputs / 4);
  const coefficients = new Float32Array(width * pitch);
  for (let k = 0; k < outputs; k++) {
    const side = all.map((i) => at(i, predictors + k));
    const slopes = solve(factor, side);
    const explained = dot(slopes, side);
    const variance = Math.max(0, at(predictors + k, predictors + k) - explained) / Math.max(1, known - predictors - 1);
    const noise = solveBackward(
      factor,
      all.map(() => Math.sqrt(variance) * (random?.normal() ?? 0)),
    );
    // Resampling the donors already varies the level and the scale of the prediction, so only its direction is drawn.
    const along = explained > 0 ? dot(noise, side) / explained : 0;
    [slopes, slopes.map((slope, i) => (1 - along) * slope + noise[i])].forEach((own, drawn) => {
      own.forEach((slope, i) => (coefficients[i * pitch + 2 * k + drawn] = slope));
      coefficients[(width - 1) * pitch + 2 * k + drawn] = means[predictors + k] - dot(own, means);
    });
  }
  const both = await host.scope(() => {
    const left = { rows, stride: width, cells: host.lend(inputs) };
    return host.read(multiply(host, left, host.upload(coefficients), host.allocate(rows * pitch)).cells);
  });
  const predictions = new Float32Array(rows * outputs);
  for (let row = 0; row < rows; row++)
    for (let k = 0; k < outputs; k++) predictions[row * outputs + k] = both[row * pitch + 2 * k + Number(row >= known)];
  return predictions;
}
