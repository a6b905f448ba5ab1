import { InputError } from "../errors.ts";
import { infinityError } from "./cells.ts";
import { type Frame, valueAt } from "./frame.ts";

export interface Summary {
  count: number;
  least: number;
  most: number;
  mean: number;
  deviation: number;
}

/** Squares of larger values would overflow, and those of differences under its inverse vanish. */
const LARGEST = 1e150;

/** Rows are taken this many at a time, so that each column's pass over them stays in the cache and in registers. */
const BAND = 64;

/** Each feature's known values in f64, over `rows` (default: all). */
export function summarise(frame: Frame, rows?: ArrayLike<number>): Summary[] {
  const { values, pitch, offsets } = frame;
  const height = rows?.length ?? frame.rows;
  const totals = new Float64Array(6 * offsets.length);
  const starts = new Uint32Array(BAND);
  for (let first = 0; first < height; first += BAND) {
    const count = Math.min(BAND, height - first);
    for (let i = 0; i < count; i++) starts[i] = (rows ? rows[first + i] : first + i) * pitch;
    for (let j = 0; j < offsets.length; j++) addBand(values, starts, count, offsets[j], totals, 6 * j);
  }
  return Array.from(offsets, (_, j) => {
    const [count, total, squares, least, most, origin] = totals.subarray(6 * j, 6 * j + 6);
    if (count === 0) return { count, least: NaN, most: NaN, mean: NaN, deviation: NaN };
    if (Math.max(-least, most) > LARGEST) refuseHuge(frame, j);
    if (most - least < 1 / LARGEST) return { count, least, most: least, mean: least, deviation: 0 };
    const spread = Math.sqrt(Math.max(0, squares / count - (total / count) ** 2));
    return { count, least, most, mean: origin + total / count, deviation: spread || most - least };
  });
}

/** totals: count, sum, squares, least, most, origin. Sums are about the first value, which keeps the digits of a column far from 0. */
function addBand(
  values: Frame["values"],
  starts: Uint32Array,
  rows: number,
  offset: number,
  totals: Float64Array,
  at: number,
): void {
  let i = 0;
  if (totals[at] === 0) {
    while (i < rows && Number.isNaN(values[starts[i] + offset])) i++;
    if (i < rows) totals.fill(values[starts[i] + offset], at + 3, at + 6);
  }
  const origin = totals[at + 5];
  let count = 0;
  let total = 0;
  let squares = 0;
  for (; i < rows; i++) {
    const value = values[starts[i] + offset];
    if (Number.isNaN(value)) continue;
    count++;
    total += value - origin;
    squares += (value - origin) * (value - origin);
    if (value < totals[at + 3]) totals[at + 3] = value;
    if (value > totals[at + 4]) totals[at + 4] = value;
  }
  totals[at] += count;
  totals[at + 1] += total;
  totals[at + 2] += squares;
}

/** Whether a row has a known value in any of these features (default: all). */
export function hasKnown(frame: Frame, row: number, features?: number[]): boolean {
  for (let i = 0; i < (features ?? frame.features).length; i++)
    if (!Number.isNaN(valueAt(frame, row, features?.[i] ?? i))) return true;
  return false;
}

function refuseHuge(frame: Frame, feature: number): never {
  let row = 0;
  while (!(Math.abs(valueAt(frame, row, feature)) > LARGEST)) row++;
  const value = valueAt(frame, row, feature);
  if (!Number.isFinite(value)) throw infinityError(frame.place(row, feature), value > 0 ? "Inf" : "-Inf");
  throw new InputError(
    `${frame.place(row, feature)} is ${value}, past the limit of 1e150. If it marks a gap, name it with --missing`,
  );
}
