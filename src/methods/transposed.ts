import { forEachGap, type Matrix } from "../matrix.ts";
import { scaleColumns, summariseColumns } from "../routines/scale.ts";
import type { Context, Scaling } from "./method.ts";

/** A matrix with its rows as the variables, standardised anew, and the way back. `matrix` must be in one unit. */
export async function turn(matrix: Matrix, context: Context) {
  const { host } = context.backend;
  const offsets = new Uint32Array(matrix.rows).map((_, row) => row * matrix.stride);
  const grid = { rows: matrix.variables, values: matrix.values, pitch: 1, offsets };
  const summaries = await summariseColumns(host, grid);
  const centres = Float64Array.from(summaries, ({ mean }) => mean);
  const scales = Float64Array.from(summaries, ({ deviation }) => deviation || 1);
  const turned = await scaleColumns(host, grid, { centres, scales });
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
