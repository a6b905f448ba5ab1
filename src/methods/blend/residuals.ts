// The other axis. Rows that stay alike once the Gaussian is taken out (a gene's two probes, a metabolite's adducts)
// share their residuals, so a row's gap can borrow theirs.
import type { Backend } from "../../backends/backend.ts";
import { forEachGap, type Matrix } from "../../matrix.ts";
import { multiply } from "../../routines/dense.ts";
import { largestProducts } from "../../routines/neighbours.ts";

const NEIGHBOURS = 12;
/** Found with some cells hidden, so that all rows are compared with all only once; the neighbours are the best of these. */
const CANDIDATES = 20;
/** The weight of "no shift", against neighbours' weights of (cos^2 / sin^2)^2. */
const DOUBT = 0.05;

/** All rows are compared with all, so it is kept for matrices where that is cheap. */
export const residualsAffordable = ({ rows, stride, variables }: Matrix): boolean =>
  variables >= 16 && rows >= 100 && rows ** 2 * (stride + 16) <= 1e10;

/** The filled, centred rows and their products with the precision, scaled so that `pulls` . `centred` is a cosine. */
async function directionsOf(backend: Backend, matrix: Matrix, precision: Float32Array, fills: Float32Array) {
  const { rows, stride, variables, values } = matrix;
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
  return { centred, pulls, lengths };
}

function rowProduct(left: Float32Array, from: number, right: Float32Array, at: number, length: number): number {
  let [even, odd] = [0, 0];
  for (let j = 0; j < length; j += 2) {
    even += left[from + j] * right[at + j];
    odd += left[from + j + 1] * right[at + j + 1];
  }
  return even + odd;
}

/**
 * For each gap, a weighted mean of what the Gaussian fails to predict in that column of the row's look-alikes.
 * They are looked for among all rows, or among the `known` candidates of an earlier call.
 */
export async function neighbourResiduals(
  backend: Backend,
  matrix: Matrix,
  precision: Float32Array,
  fills: Float32Array,
  known?: Uint32Array,
): Promise<{ shifts: Float32Array; candidates: Uint32Array }> {
  const { rows, stride, values, gapStarts, gapColumns } = matrix;
  const { centred, pulls, lengths } = await directionsOf(backend, matrix, precision, fills);
  const { indices: candidates, products } = known
    ? { indices: known, products: new Float32Array(known.length) }
    : await largestProducts(backend, pulls, centred, stride, CANDIDATES);
  for (let pair = 0; known && pair < known.length; pair++)
    products[pair] = rowProduct(pulls, Math.floor(pair / CANDIDATES) * stride, centred, known[pair] * stride, stride);

  const shifts = new Float32Array(fills.length);
  const totals = new Float32Array(fills.length).fill(DOUBT);
  for (let row = 0; row < rows; row++) {
    const least = products.slice(row * CANDIDATES, (row + 1) * CANDIDATES).sort()[CANDIDATES - NEIGHBOURS];
    for (let pair = row * CANDIDATES; pair < (row + 1) * CANDIDATES; pair++) {
      if (candidates[pair] === row || products[pair] <= 0 || products[pair] < least) continue;
      const square = Math.min(products[pair], 1) ** 2;
      const weight = (square / (1.02 - square)) ** 2;
      for (let gap = gapStarts[row]; gap < gapStarts[row + 1]; gap++) {
        const cell = candidates[pair] * stride + gapColumns[gap];
        if (Number.isNaN(values[cell])) continue;
        shifts[gap] += weight * pulls[cell];
        totals[gap] += weight;
      }
    }
  }
  forEachGap(matrix, (gap, row, j) => (shifts[gap] *= lengths[row] / (totals[gap] * precision[j * stride + j])));
  return { shifts, candidates };
}
