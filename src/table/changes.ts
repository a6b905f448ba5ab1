import type { Table } from "./table.ts";

/** A new row, for a missed visit or a long matrix's absent cell. */
export interface AddedRow {
  /** The row of the table that it goes before; `table.rows` for the end. */
  before: number;
  /** For each column, the row whose cell it repeats, or -1. */
  copies(column: number): number;
}

/**
 * What a writer changes in a table: cells listed row by row, the table's rows first and then the added ones,
 * which are in the order of their places. A value of NaN changes nothing.
 */
export interface Changes {
  starts: Uint32Array;
  columns: Uint32Array;
  values: Float64Array;
  /** For a categorical column, whose values are places in this list. */
  labels: (string[] | undefined)[];
  /** Whether a column is numeric data. */
  isNumeric(column: number): boolean;
  added: AddedRow[];
}

export type Value = number | string;

export function changedValue({ columns, values, labels }: Changes, index: number): Value | undefined {
  return Number.isNaN(values[index]) ? undefined : (labels[columns[index]]?.[values[index]] ?? values[index]);
}

export function forEachChange(changes: Changes, row: number, visit: (column: number, value: Value) => void): void {
  for (let index = changes.starts[row]; index < changes.starts[row + 1]; index++) {
    const value = changedValue(changes, index);
    if (value !== undefined) visit(changes.columns[index], value);
  }
}

/** The output's rows in order; numbers from `rows` on are added ones. */
export function rowOrder(rows: number, added: AddedRow[]): number[] {
  const order: number[] = [];
  for (let row = 0, next = 0; row <= rows; row++) {
    while (added[next]?.before === row) order.push(rows + next++);
    if (row < rows) order.push(row);
  }
  return order;
}

/** One output row, from `original` cells (of row -1 for a blank) and `changed` ones. */
export function outputRow<T>(
  table: Table,
  changes: Changes,
  row: number,
  original: (row: number, column: number) => T,
  changed: (value: Value, column: number) => T,
): T[] {
  const copies = changes.added[row - table.rows]?.copies;
  const cells = table.names.map((_, column) => original(copies ? copies(column) : row, column));
  forEachChange(changes, row, (column, value) => (cells[column] = changed(value, column)));
  return cells;
}

/** The nearest value that an integer type can hold, so that a fill never wraps around. */
export function fitInteger(value: number, bits: number, signed: boolean): number {
  const most = Math.min(2 ** (bits - Number(signed)) - 1, Number.MAX_SAFE_INTEGER);
  return Math.min(most, Math.max(signed ? -most - 1 : 0, value));
}
