import { forEachGap, type Matrix } from "../matrix.ts";
import { Random, randomBits } from "../random.ts";
import type { Context, Method } from "./method.ts";

const nothingToFit = async () => ({ model: {}, findings: { iterations: 0, converged: true } });

/** Standardised, every column's mean is 0. */
export const columnMeans: Method<object> = {
  fit: nothingToFit,
  fill: async (_, matrix) => ({ fills: new Float32Array(matrix.gapColumns.length) }),
};

/** Perseus' defaults, in deviations of the sample. */
const SHIFT = 1.8;
const WIDTH = 0.3;

function shifted(matrix: Matrix, { settings, saving }: Context, draw: number): Float32Array {
  const { stride, values, gapStarts, gapColumns } = matrix;
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const fills = new Float32Array(gapColumns.length);
  const start = randomBits(settings.seed, draw);
  let random = new Random(start);
  forEachGap(matrix, (gap, row) => {
    // Under a saved model a row's fills may depend on nothing but the row, so its cells are its seed.
    if (saving && gap === gapStarts[row])
      random = new Random(bits.subarray(row * stride, (row + 1) * stride).reduce(randomBits, start));
    fills[gap] = WIDTH * random.normal() - SHIFT;
  });
  return fills;
}

export const downshift: Method<object> = {
  fit: nothingToFit,
  fill: async (_, matrix, context) => ({ fills: shifted(matrix, context, 0) }),
  draw: async (_, __, matrix, count, context) =>
    Array.from({ length: count }, (_draw, i) => shifted(matrix, context, i)),
};
