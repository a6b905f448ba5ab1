// What a column of numbers can hold, and the nearest such value to a fill.
import { clamp } from "../math/statistics.ts";

export const numberTypes = ["continuous", "whole", "count", "bounded", "spike at zero", "binary", "ordered"] as const;
export type NumberType = (typeof numberTypes)[number];

export interface Typed {
  type?: NumberType;
  /** In rising order: all that a binary or ordered column holds; for a spike, 0 and the least value above it. */
  values?: number[];
  /** From --bounds, or from being a percentage. */
  low?: number;
  high?: number;
}

/** Many of its values are equal, so that only a real one will do for a draw. */
export const comesInSteps = ({ type }: Typed): boolean =>
  type === "count" || type === "spike at zero" || type === "binary" || type === "ordered";

const nearest = (values: number[], value: number) =>
  values.reduce((best, own) => (Math.abs(own - value) <= Math.abs(best - value) ? own : best));

/** Undefined if the column can hold any number. */
export function snapperOf({ type, values = [0, 1], low = -Infinity, high = Infinity }: Typed) {
  const allowed = values.filter((value) => value >= low && value <= high);
  if (type === "whole" || type === "count")
    return (value: number) => clamp(Math.round(value), Math.ceil(low), Math.floor(high)) + 0;
  if (!comesInSteps({ type }) || allowed.length === 0) return undefined;
  const last = type === "spike at zero" ? values.at(-1)! : Infinity;
  return (value: number) => (value <= last ? nearest(allowed, value) : value);
}
