import type { Grid, Summary } from "../routines/scale.ts";

/** Values that are never negative, or that lie between 0 and 1. Fills keep to the same. */
export type Natural = "positive" | "share";

/** One column of numbers for a method: a numeric column, or the 0/1 indicator of one level. */
export interface Feature {
  name: string;
  /** Its column in the table. */
  column: number;
  indicator: boolean;
  level?: string;
  /** It is modelled as log(value + shift). */
  shift?: number;
  natural?: Natural;
  /** Many of its values are equal, as counts and codes are. */
  inSteps?: boolean;
  /** Other columns give it exactly. */
  derived?: boolean;
  /** In a long table, the visit, unless it is the subject's for all of them. */
  visit?: number;
  /** In a long table, the same measurement at the visit before; -1 if there is none. */
  previous?: number;
}

/** A grid whose columns are features. It may be a view of a table. */
export interface Frame extends Grid {
  features: Feature[];
  /** It is a matrix of one kind of measurement, so either axis may be the variables. */
  oneUnit: boolean;
  /** The limit that a gap lies below, or Infinity; `doubt` is the chance that a higher value goes missing. */
  ceilings?: { at(row: number, feature: number): number; doubt: number };
  /** Each row's cluster. */
  clusters?: Int32Array;
  /** Of all the rows, if they are at hand already. */
  summaries?: Summary[];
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
  return { rows, features, values: new Float64Array(rows * pitch).fill(NaN), pitch, offsets, oneUnit: false, place };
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
