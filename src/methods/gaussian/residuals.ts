// The other axis. Rows that stay alike once the Gaussian is taken out (a gene's two probes, a metabolite's adducts)
// share their residuals, so a row's gap can borrow theirs.
import type { Backend } from "../../backends/backend.ts";
import { forEachGap, type Matrix } from "../../matrix.ts";
import { multiply } from "../../routines/dense.ts";
import { largestProducts } from "../../routines/neighbours.ts";

const NEIGHBOURS = 12;
/** The weight of "no shift", against neighbours' weights of (cos^2 / sin^2)^2. */
const DOUBT = 0.05;

/** All rows are compared with all, so it is kept for matrices where that is cheap. */
export const residualsAffordable = ({ rows, stride, variables }: Matrix): boolean =>
  variables >= 16 && rows >= 100 && rows ** 2 * (stride + 16) <= 1e10;

/** For each gap, a weighted mean of what the Gaussian fails to predict in that column of the row's look-alikes. */
export async function neighbourResiduals(
  backend: Backend,
  matrix: Matrix,
  precision: Float32Array,
  fills: Float32Array,
) {
  const { rows, stride, variables, values, gapStarts, gapColumns } = matrix;
  const centred = values.slice();
  forEachGap(matrix, (gap, row, column) => (centred[row * stride + column] = fills[gap]));
  const centre = precision.subarray((stride - 1) * stride);
  for (let at = 0; at < centred.length; at += stride) {
    for (let j = 0; j < variables; j++) centred[at + j] -= centre[j];
    centred[at + stride - 1] = 0;
  }
  const pulls = await backend.scope(() => {
    const left = { rows, stride, cells: backend.upload(centred) };
    return backend.read(multiply(backend, left, backend.upload(precision), backend.allocate(centred.length)).cells);
  });
  const lengths = new Float32Array(rows);
  for (let row = 0, at = 0; row < rows; row++, at += stride) {
    let square = 1e-6;
    for (let j = at; j < at + variables; j++) square += centred[j] * pulls[j];
    lengths[row] = Math.sqrt(Math.max(square, 1e-6));
    for (let j = at; j < at + variables; j++) {
      centred[j] /= lengths[row];
      pulls[j] /= lengths[row];
    }
  }

  const { indices, products } = await largestProducts(backend, pulls, centred, stride, NEIGHBOURS);
  const shifts = new Float32Array(fills.length);
  const totals = new Float32Array(fills.length).fill(DOUBT);
  for (let pair = 0; pair < indices.length; pair++) {
    const row = Math.floor(pair / NEIGHBOURS);
    if (indices[pair] === row || products[pair] <= 0) continue;
    const cosine = Math.min(products[pair], 1);
    const weight = (cosine ** 2 / (1.02 - cosine ** 2)) ** 2;
    for (let gap = gapStarts[row]; gap < gapStarts[row + 1]; gap++) {
      const cell = indices[pair] * stride + gapColumns[gap];
      if (Number.isNaN(values[cell])) continue;
      shifts[gap] += weight * pulls[cell];
      totals[gap] += weight;
    }
  }
  forEachGap(matrix, (gap, row, j) => (shifts[gap] *= lengths[row] / (totals[gap] * precision[j * stride + j])));
  return shifts;
}
