import type { Host } from "../backends/backend.ts";
import { InputError } from "../errors.ts";
import { type Selection, summariseColumns, type Summary } from "../routines/scale.ts";
import { infinityError } from "./cells.ts";
import { type Frame, valueAt } from "./frame.ts";

export type { Summary };

/** Squares of larger values would overflow, and those of differences under its inverse vanish. */
const LARGEST = 1e150;

/** Each feature's known values. */
export async function summarise(host: Host, frame: Frame, selection?: Selection): Promise<Summary[]> {
  return ((!selection && frame.summaries) || (await summariseColumns(host, frame, selection))).map((summary, j) => {
    const { least, most, deviation } = summary;
    if (Math.max(-least, most) > LARGEST) refuseHuge(frame, j);
    if (most - least < 1 / LARGEST) return { ...summary, most: least, mean: least, deviation: 0 };
    return deviation === 0 ? { ...summary, deviation: most - least } : summary;
  });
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
