// A column of records as something to predict: one number, or the chance of each level.
import { range } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import type { RecordColumn, Scaling } from "../method.ts";

/** The first level has no variable of its own. Of two levels, one indicator says it all. */
export const outputsOf = ({ count }: RecordColumn): number => (count > 1 ? count + 1 : 1);

/** The column's outputs in each of `rows` of standardised `values`. */
export function outputsIn(
  column: RecordColumn,
  { centres, scales }: Scaling,
  { values, stride }: Pick<Matrix, "values" | "stride">,
  rows: ArrayLike<number>,
): Float32Array {
  const { first, count } = column;
  const outputs = outputsOf(column);
  const found = new Float32Array(rows.length * outputs);
  for (let i = 0; i < rows.length; i++) {
    const start = rows[i] * stride + first;
    found[i * outputs] = count > 1 ? 1 : values[start];
    for (let k = 0; count > 1 && k < count; k++) {
      found[i * outputs + 1 + k] = centres[first + k] + scales[first + k] * values[start + k];
      found[i * outputs] -= found[i * outputs + 1 + k];
    }
  }
  return found;
}

/** The column's `k`th variable, standardised, from row `i` of `outputs`. */
export function variableFrom(column: RecordColumn, scaling: Scaling, outputs: Float32Array, i: number, k: number) {
  const { first, count } = column;
  if (count === 1) return outputs[i];
  return (outputs[i * (count + 1) + 1 + k] - scaling.centres[first + k]) / scaling.scales[first + k];
}

export function rowsOf({ rows, values, stride }: Matrix, { first }: RecordColumn, known: boolean): number[] {
  const found = [];
  for (let row = 0; row < rows; row++) if (Number.isNaN(values[row * stride + first]) !== known) found.push(row);
  return found;
}

export const variablesOf = ({ first, count }: RecordColumn): number[] => range(count).map((k) => first + k);

/** Copies `variables` of each of `rows` into rows of `width` inputs, from row `start` on. */
export function gatherInputs(
  { inputs, width }: { inputs: Float32Array; width: number },
  start: number,
  { values, stride }: Pick<Matrix, "values" | "stride">,
  rows: ArrayLike<number>,
  variables: number[],
): void {
  for (let i = 0; i < rows.length; i++) {
    const [from, to] = [rows[i] * stride, (start + i) * width];
    for (let j = 0; j < variables.length; j++) inputs[to + j] = values[from + variables[j]];
  }
}
