// Which columns of numbers hold like values.
import { quantiles, thin } from "../math/statistics.ts";
import { numbersIn, type Survey } from "./survey.ts";

/** How a column's values lie. Zeros among positive values are left out, since they may be gaps. */
export interface Look {
  count: number;
  /** The 10%, 50% and 90% points. */
  low: number;
  middle: number;
  high: number;
  whole: boolean;
  /** Small whole numbers, as scores, codes and small counts are. */
  coarse: boolean;
}

const VALUES_LOOKED_AT = 64;
const MOST_COARSE = 100;
/** Positive values whose 90% point is this many times their 10% point are compared as logarithms. */
const LOG_SPAN = 4;
/** Samples of one matrix differ in spread by less than this. */
const SPREAD_RATIO = 4;

export function lookOf(survey: Survey, column: number): Look {
  const { least, most } = survey.facts[column];
  const all = numbersIn(survey, column, VALUES_LOOKED_AT);
  const whole = all.every(Number.isInteger);
  const coarse = whole && Math.max(most, -least) <= MOST_COARSE;
  const values = least < 0 || coarse || new Set(all).size < 4 ? all : all.filter(Boolean);
  const [low, middle, high] = quantiles(values, 0.1, 0.5, 0.9);
  return { count: values.length, low, middle, high, whole, coarse };
}

export const spansOrders = ({ low, high }: Look): boolean => low > 0 && high > LOG_SPAN * low;

/** Their middles lie within a spread of each other, and their spreads are of a size. Few values get more leeway. */
export function areAlike(a: Look, b: Look): boolean {
  if (a.coarse !== b.coarse && a.whole !== b.whole) return false;
  const scale = a.low > 0 && b.low > 0 && (spansOrders(a) || spansOrders(b)) ? Math.log : Number;
  const [own, theirs] = [a, b].map(({ low, high, coarse }) =>
    Math.max(Number(coarse && scale === Number), scale(high) - scale(low)),
  );
  const leeway = 1 + 8 / Math.min(a.count, b.count);
  const widest = Math.max(own, theirs);
  return (
    Math.abs(scale(a.middle) - scale(b.middle)) <= leeway * widest &&
    widest <= leeway * SPREAD_RATIO * Math.min(own, theirs)
  );
}

/** Sets of alike columns, the largest first. Each gathers round the column that most others are like. */
export function findBlocks(columns: number[], look: (column: number) => Look, most = 6): number[][] {
  const blocks: number[][] = [];
  for (let left = columns; left.length > 0 && blocks.length < most;) {
    const some = thin(left.length, 16).map((i) => look(left[i]));
    const votes = some.map((own) => some.filter((other) => areAlike(own, other)).length);
    const centre = some[votes.indexOf(Math.max(...votes))];
    const block = left.filter((column) => look(column) === centre || areAlike(centre, look(column)));
    const taken = new Set(block);
    blocks.push(block);
    left = left.filter((column) => !taken.has(column));
  }
  return blocks.sort((a, b) => b.length - a.length);
}
