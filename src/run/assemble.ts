// Standardised predictions back to fills of a frame's gaps.
import { range } from "../math/statistics.ts";
import { roundFill } from "../math/rounding.ts";
import type { Matrix } from "../matrix.ts";
import type { Draw } from "../methods/method.ts";
import { type Filled, type Frame, valueAt } from "../table/frame.ts";
import { modelledIn, restorer, type Scale } from "../table/scaling.ts";

/** Standardised values for the gaps of `matrix`, whose rows are the frame's rows `order`. */
export interface Predicted {
  matrix: Pick<Matrix, "gapStarts" | "gapColumns">;
  order: ArrayLike<number>;
  fills: Float32Array;
  errors?: Float32Array;
  draws?: Draw[];
}

/** A fill that a bound has stopped keeps that bound's digits. */
function roundFills(values: Float64Array, columns: Uint32Array, scales: Scale[]): void {
  for (let i = 0; i < values.length; i++) {
    const { kind, shift, spread, low, high } = scales[columns[i]];
    const value = values[i];
    if (value > low && value < high) values[i] = roundFill(value, shift === null ? spread : value);
    else if (kind === "modelled") values[i] = Number(value.toPrecision(15));
  }
}

/** Every gap of the frame; `sources` gives its gap in the matrix, or -1 in a feature that is not modelled. */
function listGaps(frame: Frame, scales: Scale[], { matrix, order }: Predicted) {
  const { gapStarts, gapColumns } = matrix;
  const modelled = Uint32Array.from(modelledIn(scales));
  const others = range(scales.length).filter((j) => scales[j].kind !== "modelled");
  let inOrder = others.length === 0;
  for (let i = 0; inOrder && i < order.length; i++) inOrder = order[i] === i;
  if (inOrder) return { starts: gapStarts, columns: gapColumns, sources: undefined };

  const placeOf = new Uint32Array(frame.rows);
  for (let i = 0; i < order.length; i++) placeOf[order[i]] = i;
  let count = gapColumns.length;
  for (let row = 0; row < frame.rows; row++)
    for (const j of others) count += Number(Number.isNaN(valueAt(frame, row, j)));
  const [starts, columns, sources] = [new Uint32Array(frame.rows + 1), new Uint32Array(count), new Int32Array(count)];
  for (let row = 0, at = 0; row < frame.rows; starts[++row] = at) {
    let gap = gapStarts[placeOf[row]];
    for (let next = 0; next <= others.length; next++) {
      const other = next < others.length ? others[next] : Infinity;
      for (; gap < gapStarts[placeOf[row] + 1] && modelled[gapColumns[gap]] < other; gap++, at++) {
        columns[at] = modelled[gapColumns[gap]];
        sources[at] = gap;
      }
      if (other === Infinity || !Number.isNaN(valueAt(frame, row, other))) continue;
      columns[at] = other;
      sources[at++] = -1;
    }
  }
  return { starts, columns, sources };
}

export function assemble(frame: Frame, scales: Scale[], predicted: Predicted, rounded = false): Filled {
  const { starts, columns, sources } = listGaps(frame, scales, predicted);
  const restore = restorer(scales);
  const restored = ({ fills: standardised, donors }: Draw) => {
    const values = new Float64Array(columns.length);
    for (let i = 0; i < values.length; i++) {
      const gap = sources ? sources[i] : i;
      if (gap < 0) values[i] = scales[columns[i]].kind === "constant" ? scales[columns[i]].low : NaN;
      else if (Number.isNaN((values[i] = restore(standardised[gap], columns[i]))))
        throw new Error(`the computation broke down in column "${frame.features[columns[i]].name}"`);
    }
    if (rounded) roundFills(values, columns, scales);
    for (let i = 0; donors && i < values.length; i++) {
      const donor = donors[sources ? sources[i] : i];
      if (donor >= 0) values[i] = valueAt(frame, predicted.order[donor], columns[i]);
    }
    return values;
  };
  const values = restored(predicted);
  const errors =
    predicted.errors &&
    values.map((value, i) => {
      const { shift, spread } = scales[columns[i]];
      const gap = sources ? sources[i] : i;
      if (gap < 0) return Number.isNaN(value) ? NaN : 0;
      // On a log scale, the error of the logarithm times the value.
      const error = spread * predicted.errors![gap] * (shift === null ? 1 : value + shift);
      return rounded ? Number(error.toPrecision(4)) : error;
    });
  return { starts, columns, values, errors, draws: predicted.draws?.map(restored) };
}
