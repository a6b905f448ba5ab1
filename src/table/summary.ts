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

/** Each feature's known values in f64, over `rows` (default: all), and each row's number of known cells. */
export function summarise(frame: Frame, rows?: ArrayLike<number>): { summaries: Summary[]; knownInRow: Uint32Array } {
  const { values, pitch, offsets } = frame;
  const width = offsets.length;
  const height = rows?.length ?? frame.rows;
  // Sums are taken about a first value, which keeps the digits of a column far from 0.
  const origins = new Float64Array(width).map((_, j) => {
    for (let i = 0; i < height; i++)
      if (!Number.isNaN(valueAt(frame, rows?.[i] ?? i, j))) return valueAt(frame, rows?.[i] ?? i, j);
    return NaN;
  });
  const totals = new Float64Array(6 * width);
  origins.forEach((origin, j) => totals.fill(origin, 6 * j + 3, 6 * j + 6));
  const knownInRow = new Uint32Array(frame.rows);
  for (let i = 0; i < height; i++) {
    const row = rows ? rows[i] : i;
    knownInRow[row] = addRow(values, row * pitch, offsets, totals);
  }
  const summaries = Array.from(origins, (origin, j) => {
    const [count, total, squares, least, most] = totals.subarray(6 * j, 6 * j + 5);
    if (Math.max(-least, most) > LARGEST) refuseHuge(frame, j);
    if (most - least < 1 / LARGEST) return { count, least, most: least, mean: least, deviation: 0 };
    const spread = Math.sqrt(Math.max(0, squares / count - (total / count) ** 2));
    return { count, least, most, mean: origin + total / count, deviation: spread || most - least };
  });
  return { summaries, knownInRow };
}

/** totals: count, sum, squares, least, most and origin for each feature. */
function addRow(
  values: Float32Array | Float64Array,
  start: number,
  offsets: Uint32Array,
  totals: Float64Array,
): number {
  let known = 0;
  for (let j = 0, at = 0; j < offsets.length; j++, at += 6) {
    const value = values[start + offsets[j]];
    if (Number.isNaN(value)) continue;
    const apart = value - totals[at + 5];
    totals[at]++;
    totals[at + 1] += apart;
    totals[at + 2] += apart * apart;
    if (value < totals[at + 3]) totals[at + 3] = value;
    if (value > totals[at + 4]) totals[at + 4] = value;
    known++;
  }
  return known;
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
