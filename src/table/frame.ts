import type { Grid } from "../routines/scale.ts";

/** One column of numbers for a method: a numeric column, or the 0/1 indicator of one level. */
export interface Feature {
  name: string;
  /** Its column in the table. */
  column: number;
  indicator: boolean;
  level?: string;
  /** In a long table, the same measurement at the visit before; -1 if there is none. */
  previous?: number;
}

/** A grid whose columns are features. It may be a view of a table. */
export interface Frame extends Grid {
  features: Feature[];
  /** Only numeric columns of a table that is not long, so either axis may be the variables. */
  isMatrix: boolean;
  place(row: number, feature: number): string;
}

/** Values for some cells, listed row by row. NaN leaves a cell as it is. */
export interface Filled {
  starts: Uint32Array;
  columns: Uint32Array;
  values: Float64Array;
  errors?: Float64Array;
  draws?: Float64Array[];
}

export const valueAt = ({ values, pitch, offsets }: Frame, row: number, feature: number): number =>
  values[row * pitch + offsets[feature]];

export function denseFrame(rows: number, features: Feature[], place: Frame["place"]): Frame {
  const pitch = features.length;
  const offsets = new Uint32Array(pitch).map((_, j) => j);
  return { rows, features, values: new Float64Array(rows * pitch).fill(NaN), pitch, offsets, isMatrix: false, place };
}

export function forEachFill(
  { starts, columns }: Filled,
  visit: (index: number, row: number, column: number) => void,
): void {
  for (let row = 0, index = 0; row < starts.length - 1; row++) {
    for (const end = starts[row + 1]; index < end; index++) visit(index, row, columns[index]);
  }
}

/** A Filled of other cells, each made from `filled`'s values, errors and draws alike. */
export function mapFilled(
  filled: Filled,
  starts: ArrayLike<number>,
  columns: ArrayLike<number>,
  make: (source: Float64Array, index: number, isError: boolean) => number,
): Filled {
  const map = (source: Float64Array, isError = false) =>
    new Float64Array(columns.length).map((_, i) => make(source, i, isError));
  return {
    starts: Uint32Array.from(starts),
    columns: Uint32Array.from(columns),
    values: map(filled.values),
    errors: filled.errors && map(filled.errors, true),
    draws: filled.draws?.map((draw) => map(draw)),
  };
}
