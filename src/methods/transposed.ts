import { deviation, mean, range } from "../math/statistics.ts";
import { buildMatrix, forEachGap, type Matrix, rowOf, transpose } from "../matrix.ts";
import type { Context, Scaling } from "./method.ts";

/** A matrix with its rows as the variables, standardised anew, and the way back. `matrix` must be in one unit. */
export function turn(matrix: Matrix, context: Context) {
  const known = range(matrix.rows).map((row) => rowOf(matrix, row).filter((value) => !Number.isNaN(value)));
  const centres = Float64Array.from(known, mean);
  const scales = Float64Array.from(known, (values) => deviation(values) || 1);
  const plain = transpose(matrix);
  const turned = buildMatrix(plain.rows, plain.variables, (row, values, start) => {
    for (let j = 0; j < plain.variables; j++)
      values[start + j] = (plain.values[row * plain.stride + j] - centres[j]) / scales[j];
  });
  const places = new Uint32Array(turned.gapColumns.length);
  const next = matrix.gapStarts.slice();
  forEachGap(turned, (gap, _, variable) => (places[gap] = next[variable]++));
  const back = (values: Float32Array, isSpread = false) => {
    const original = new Float32Array(values.length);
    for (let gap = 0; gap < values.length; gap++) {
      const j = turned.gapColumns[gap];
      original[places[gap]] = (isSpread ? 0 : centres[j]) + scales[j] * values[gap];
    }
    return original;
  };
  const [centre, scale] = context.oneUnit ? [context.scaling.centres[0], context.scaling.scales[0]] : [0, 1];
  const scaling: Scaling = {
    centres: centres.map((value) => centre + scale * value),
    scales: scales.map((value) => scale * value),
  };
  const restore = (value: number, row: number, j: number) => context.restore(centres[j] + scales[j] * value, j, row);
  return { matrix: turned, context: { ...context, scaling, restore }, back };
}
