import { roundUp } from "./math/statistics.ts";

/**
 * What methods work on: standardised f32 rows, laid out as the kernels read them.
 * A row is its variables, zeros up to `stride`, and a last cell of 1, through which a Gram matrix also holds sums and counts.
 * A gap is a NaN whose low bits number it within its row. Gaps are listed row by row, in column order.
 */
export interface Matrix {
  rows: number;
  variables: number;
  stride: number;
  values: Float32Array;
  gapStarts: Uint32Array;
  gapColumns: Uint32Array;
}

const GAP = 0x7fc00000;

export const strideFor = (variables: number): number => roundUp(variables + 1, 8);

/** `writeRow` puts a row's values, NaN for a gap, at `values[start]` onward. */
export function buildMatrix(
  rows: number,
  variables: number,
  writeRow: (row: number, values: Float32Array, start: number) => void,
): Matrix {
  const stride = strideFor(variables);
  const values = new Float32Array(rows * stride);
  const bits = new Int32Array(values.buffer);
  const gapStarts = new Uint32Array(rows + 1);
  let gapColumns = new Uint32Array(Math.ceil(values.length / 8) + stride);
  for (let row = 0; row < rows; row++) {
    if (gapStarts[row] + stride > gapColumns.length) {
      const grown = new Uint32Array(2 * gapColumns.length);
      grown.set(gapColumns);
      gapColumns = grown;
    }
    writeRow(row, values, row * stride);
    values[(row + 1) * stride - 1] = 1;
    gapStarts[row + 1] = numberGaps(bits, row * stride, variables, gapColumns, gapStarts[row]);
  }
  return { rows, variables, stride, values, gapStarts, gapColumns: gapColumns.subarray(0, gapStarts[rows]) };
}

function numberGaps(
  bits: Int32Array,
  start: number,
  variables: number,
  gapColumns: Uint32Array,
  first: number,
): number {
  let end = first;
  // Without a branch: gaps fall at random, and would be mispredicted.
  for (let j = 0; j < variables; j++) {
    gapColumns[end] = j;
    end += (0x7f800000 - (bits[start + j] & 0x7fffffff)) >>> 31;
  }
  for (let gap = first; gap < end; gap++) bits[start + gapColumns[gap]] = GAP | (gap - first);
  return end;
}

export const rowOf = ({ values, stride, variables }: Matrix, row: number): Float32Array =>
  values.subarray(row * stride, row * stride + variables);

export const gapsIn = ({ gapStarts }: Matrix, row: number): number => gapStarts[row + 1] - gapStarts[row];

export function forEachGap(matrix: Matrix, visit: (gap: number, row: number, column: number) => void): void {
  const { rows, gapStarts, gapColumns } = matrix;
  for (let row = 0, gap = 0; row < rows; row++) {
    for (const end = gapStarts[row + 1]; gap < end; gap++) visit(gap, row, gapColumns[gap]);
  }
}

/** The number of the gap at this cell. */
export function gapAt({ gapStarts, gapColumns }: Matrix, row: number, column: number): number {
  return gapColumns.indexOf(column, gapStarts[row]);
}

export function selectRows(matrix: Matrix, rows: ArrayLike<number>): Matrix {
  return buildMatrix(rows.length, matrix.variables, (i, values, start) => values.set(rowOf(matrix, rows[i]), start));
}

/** Rows `from` to `to`, sharing the matrix's memory. */
export function sliceRows(matrix: Matrix, from: number, to: number): Matrix {
  const { stride, values, gapStarts, gapColumns } = matrix;
  return {
    ...matrix,
    rows: to - from,
    values: values.subarray(from * stride, to * stride),
    gapStarts: gapStarts.subarray(from, to + 1).map((start) => start - gapStarts[from]),
    gapColumns: gapColumns.subarray(gapStarts[from], gapStarts[to]),
  };
}

export function transpose({ rows, variables, stride, values: source }: Matrix): Matrix {
  return buildMatrix(variables, rows, (j, values, start) => {
    for (let i = 0; i < rows; i++) values[start + i] = source[i * stride + j];
  });
}

/** A copy of the row with `fills`, or zeros, in its gaps. */
export function filledRow(matrix: Matrix, row: number, fills?: ArrayLike<number>): Float32Array {
  const values = rowOf(matrix, row).slice();
  for (let gap = matrix.gapStarts[row]; gap < matrix.gapStarts[row + 1]; gap++) {
    values[matrix.gapColumns[gap]] = fills ? fills[gap] : 0;
  }
  return values;
}
