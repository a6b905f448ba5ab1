import { forEachGap, type Matrix } from "../matrix.ts";
import { Random, randomBits } from "../random.ts";
import { always, type Context, type Method } from "./method.ts";

const nothingToFit = {
  options: {},
  cost: () => 0,
  fit: async () => ({ model: {}, findings: { iterations: 0, converged: true } }),
  stored: ({ object }) => object({}),
} satisfies Partial<Method<object>>;

/** Standardised, every column's mean is 0. */
export const columnMeans: Method<object> = {
  ...nothingToFit,
  sentence: () => "column means",
  takesEitherAxis: () => false,
  contends: always,
  fill: async (_, matrix) => ({ fills: new Float32Array(matrix.gapColumns.length) }),
};

/** Perseus' defaults, in deviations of the sample. */
const SHIFT = 1.8;
const WIDTH = 0.3;

function shifted(matrix: Matrix, { seed, wanted: { saving } }: Context, draw: number): Float32Array {
  const { stride, values, gapStarts, gapColumns } = matrix;
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const fills = new Float32Array(gapColumns.length);
  const start = randomBits(seed, draw);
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
  ...nothingToFit,
  sentence: () => `draws from a down-shifted normal distribution (shift ${SHIFT}, width ${WIDTH})`,
  takesEitherAxis: always,
  fillsLow: true,
  fill: async (_, matrix, context) => ({ fills: shifted(matrix, context, 0) }),
  draw: async (_, __, matrix, count, context) =>
    Array.from({ length: count }, (_draw, i) => ({ fills: shifted(matrix, context, i) })),
};
