// The scale that values are modelled on, what they are bounded by, and whether 0 is one of them.
import { InputError } from "../errors.ts";
import { deviation, extent, quantiles, skewness } from "../math/statistics.ts";
import type { Natural } from "../table/frame.ts";
import { selectColumns } from "../table/select.ts";
import { parseNumber } from "../table/table.ts";
import type { Glimpse } from "./glimpse.ts";
import type { PlannedColumn } from "./plan.ts";

/** Of all the values, where `values` may be only some. */
export interface Ends {
  least: number;
  most: number;
}

/** Fewer values show no shape. */
const FEWEST_VALUES = 20;
/** A normal sample of twenty is this skewed once in a thousand times; raw intensities are several times more. */
const LEAST_SKEW = 1.5;
/** Shares of a total are logged only if they span this ratio, which methylation and allele frequencies do not. */
const SHARES_SPAN = 1000;

export const naturalBounds = ({ least, most }: Ends): Natural | undefined =>
  least < 0 ? undefined : most <= 1 ? "share" : "positive";

/** What is added before the logarithm: nothing, or with zeros the least positive value. */
export const shiftFor = (values: number[], { least }: Ends): number =>
  least > 0 || !values.some((value) => value > 0)
    ? Number(!(least > 0))
    : extent(values.filter((value) => value > 0)).least;

/** Never negative, skewed, and far less so as logarithms. A matrix's long tail counts too, which a few rows may hide from the skew. */
export function wantsLog(values: number[], ends: Ends, isMatrix: boolean): boolean {
  if (ends.least < 0 || values.length < FEWEST_VALUES) return false;
  const shift = shiftFor(values, ends);
  const skew = skewness(values);
  if (skew < 0.5) return false;
  const [low, middle, high] = isMatrix ? quantiles(values, 0.05, 0.5, 0.95) : [];
  if (ends.most <= 1 && !(low > 0 && high > SHARES_SPAN * low)) return false;
  const longTail = low > 0 && high > 10 * low && high - middle > 2 * (middle - low);
  return (
    longTail || (skew > LEAST_SKEW && Math.abs(skewness(values.map((value) => Math.log(value + shift)))) < skew / 2)
  );
}

/** No count or normalised count starts this far from 0, unless it comes in steps. */
const LEAST_RAW = 30;

/** Zeros are gaps where a void parts them from all other values; they are values among counts; elsewhere nothing tells. */
export function judgeZeros(samples: Glimpse): "gaps" | "values" | "unclear" {
  const positive = samples
    .map((values) => values.filter((value) => value > 0 && value < Infinity))
    .filter(({ length }) => length > 0);
  const all = ([] as number[]).concat(...positive);
  if (all.length < FEWEST_VALUES) return "values";
  const [least, low] = quantiles(all, 0, 0.01);
  // One read, scaled by its sample's depth, is that sample's lowest value many times over.
  const stepped = positive.filter((values) => {
    const lowest = extent(values).least;
    return values.filter((value) => value === lowest).length > Math.max(2, values.length / 50);
  });
  if (stepped.length > positive.length / 2) return "values";
  if (all.every(Number.isInteger) && least <= LEAST_RAW / 3) return "values";
  if (low >= LEAST_RAW || low > 2 * deviation(all)) return "gaps";
  return wantsLog(all, { least, most: extent(all).most }, true) ? "unclear" : "values";
}

/** Puts --bounds on the columns of numbers. */
export function applyAskedBounds(columns: PlannedColumn[], bounds: string[] = []): void {
  // LOW,HIGH means the same as LOW:HIGH.
  const items = bounds.length === 2 && !bounds.join().includes(":") ? [bounds.join(":")] : bounds;
  for (const item of items) {
    const [, which, ...ends] = /^(?:(.+)=)?([^:=]*):([^:=]*)$/.exec(item) ?? [];
    const [low, high] = ends.map((end, i) =>
      /^\s*([-+]?inf(inity)?)?$/i.test(end) ? (i ? Infinity : -Infinity) : parseNumber(end),
    );
    if (!(low <= high))
      throw new InputError(`--bounds takes LOW:HIGH or COLUMN=LOW:HIGH, with LOW at most HIGH, not "${item}"`);
    const chosen =
      which === undefined
        ? columns
        : selectColumns(
            columns.map(({ name }) => name),
            [which],
            "--bounds",
          ).map((j) => columns[j]);
    for (const column of chosen.filter(({ role }) => role === "number")) {
      column.low = Number.isFinite(low) ? low : undefined;
      column.high = Number.isFinite(high) ? high : undefined;
    }
  }
}
