// The shapes that the library takes data in, and gives it back in.
import { platform } from "#platform";
import { InputError } from "../errors.ts";
import { type Changes, outputRow, rowOrder, type Value } from "./changes.ts";
import { limitSize, numberedNames, type Table, tableOfNumbers, tableOfValues } from "./table.ts";

/** Row-major, with NaN for a gap. */
export interface NumericMatrix<V extends Float32Array | Float64Array = Float32Array | Float64Array> {
  rows: number;
  columns: number;
  values: V;
  names?: string[];
}
export type NestedRows = readonly (readonly (number | null | undefined)[])[];
/** A table as one object for each row, or as one array for each column. */
export type Records = readonly object[];
export type Columns = Record<string, ArrayLike<unknown>>;
export type Data = NumericMatrix | NestedRows | Records | Columns;

/** Data of the same shape, completed. */
export type Completed<D> =
  D extends NumericMatrix<infer V>
    ? V
    : D extends NestedRows
      ? number[][]
      : D extends readonly (infer R)[]
        ? R[]
        : { [K in keyof D]: unknown[] };

export interface Input {
  table: Table;
  /** Starts on the result. */
  getReady?(): void;
  rebuild(changes: Changes): unknown;
}

const COPIED_AT_ONCE = 2 ** 20;

/** Copies piece by piece whenever this thread waits for the GPU or for others. The returned function does the rest. */
function copyMeanwhile<V extends Float32Array | Float64Array>(values: V): () => V {
  const copy = (
    values instanceof Float32Array ? new Float32Array(values.length) : new Float64Array(values.length)
  ) as V;
  let done = 0;
  const copyUpTo = (end: number) => {
    copy.set(values.subarray(done, end), done);
    done = Math.min(end, copy.length);
  };
  void (async () => {
    while (await platform.breathe().then(() => done < copy.length)) copyUpTo(done + COPIED_AT_ONCE);
  })();
  return () => (copyUpTo(copy.length), copy);
}

function fromMatrix({ rows, columns, values, names = numberedNames(Math.min(columns, 1e6)) }: NumericMatrix): Input {
  if (!(values instanceof Float32Array || values instanceof Float64Array))
    throw new InputError("values must be a Float32Array or a Float64Array");
  if (
    !Number.isInteger(rows) ||
    !Number.isInteger(columns) ||
    rows < 0 ||
    columns < 1 ||
    values.length !== rows * columns
  ) {
    throw new InputError(`values has ${values.length} cells, which is not ${rows} rows x ${columns} columns`);
  }
  limitSize(rows, columns);
  if (names.length !== columns) throw new InputError(`there are ${names.length} names for ${columns} columns`);
  const table = tableOfNumbers(rows, [...names], values);
  const copies: (() => typeof values)[] = [];
  return {
    table,
    getReady: () => void (values.length > COPIED_AT_ONCE && copies.push(copyMeanwhile(values))),
    rebuild(changes) {
      const { starts, columns: where, values: fills, labels, added } = changes;
      if (added.length > 0 || labels.length > 0) {
        const copy = (row: number, column: number) => (row < 0 ? NaN : values[row * columns + column]);
        const cells = rowOrder(rows, added).flatMap((row) => outputRow(table, changes, row, copy, Number));
        return values instanceof Float32Array ? Float32Array.from(cells) : Float64Array.from(cells);
      }
      const out = copies.pop()?.() ?? values.slice();
      for (let row = 0, i = 0; row < rows; row++) {
        for (const end = starts[row + 1]; i < end; i++)
          if (!Number.isNaN(fills[i])) out[row * columns + where[i]] = fills[i];
      }
      return out;
    },
  };
}

/** A level goes back as the very value that the caller used for it, be that a boolean or a number. */
function fromValues(
  rows: number,
  names: string[],
  valueAt: (row: number, column: number) => unknown,
  shape: (rows: unknown[][]) => unknown,
): Input {
  const table = tableOfValues(rows, names, valueAt);
  const originals: Map<string, unknown>[] = [];
  const typed = (value: Value, column: number) => {
    if (typeof value === "number") return value;
    originals[column] ??= new Map(
      Array.from({ length: rows }, (_, row) => [table.text(row, column), valueAt(row, column)]),
    );
    return originals[column].get(value) ?? value;
  };
  const original = (row: number, column: number) => (row < 0 ? null : valueAt(row, column));
  return {
    table,
    rebuild: (changes) =>
      shape(rowOrder(rows, changes.added).map((row) => outputRow(table, changes, row, original, typed))),
  };
}

export function fromData(data: Data): Input {
  if (typeof data !== "object" || data === null)
    throw new InputError("the data must be a matrix, an array of rows, or an object of columns");
  if (!Array.isArray(data)) {
    if (typeof (data as NumericMatrix).rows === "number") return fromMatrix(data as NumericMatrix);
    const entries = Object.entries(data as Columns);
    const rows = entries[0]?.[1]?.length ?? 0;
    const odd = entries.find(([, column]) => typeof column !== "object" || column?.length !== rows);
    if (odd) throw new InputError(`column "${odd[0]}" is not an array of ${rows} values, as the first is`);
    const shape = (out: unknown[][]) =>
      Object.fromEntries(entries.map(([name], j) => [name, out.map((row) => row[j])]));
    return fromValues(
      rows,
      entries.map(([name]) => name),
      (row, column) => entries[column][1][row],
      shape,
    );
  }
  const stray = data.findIndex((row) => typeof row !== "object" || row === null);
  if (stray >= 0) throw new InputError(`row ${stray + 1} is neither an array nor an object`);
  if (data.length > 0 && (Array.isArray(data[0]) || ArrayBuffer.isView(data[0]))) {
    const rows = data as unknown[][];
    const ragged = rows.findIndex((row) => row.length !== rows[0].length);
    if (ragged >= 0)
      throw new InputError(`row ${ragged + 1} has ${rows[ragged].length} values, and row 1 has ${rows[0].length}`);
    const input = fromValues(
      rows.length,
      numberedNames(rows[0].length),
      (row, column) => rows[row][column],
      (out) => out,
    );
    if (input.table.wordRows.length === 0) input.table.hints.data = input.table.names.map((_, j) => j);
    return input;
  }
  const records = data as Record<string, unknown>[];
  const names = [...new Set(records.flatMap((record) => Object.keys(record)))];
  const valueAt = (row: number, column: number) =>
    Object.hasOwn(records[row], names[column]) ? records[row][names[column]] : undefined;
  return fromValues(records.length, names, valueAt, (out) =>
    out.map((row) => Object.fromEntries(names.map((name, j) => [name, row[j]]))),
  );
}
