// Predictive mean matching: a gap takes the real value of a known row that has nearly its prediction.
import { clamp } from "../../math/statistics.ts";
import type { Random } from "../../random.ts";

/** Donors on either side of a prediction are the root of their number, and near the ends of their range as few as this. */
const LEAST_REACH = 2;
/** A linear model's chances may be negative. */
const LEAST_CHANCE = 1e-3;

/** The `rows` in the order of their `scores`, ties in the order given. A radix sort, as this runs for every column of every round. */
export function ranked(rows: ArrayLike<number>, scores: Float32Array): Uint32Array {
  const { length } = rows;
  const bits = new Int32Array(scores.buffer, scores.byteOffset, scores.length);
  const keys = new Int32Array(scores.length);
  for (let i = 0; i < keys.length; i++) keys[i] = bits[i] ^ ((bits[i] >> 31) | 0x80000000);
  let [order, next] = [new Uint32Array(length), new Uint32Array(length)];
  order.set(rows);
  const starts = new Uint32Array(257);
  for (let shift = 0; shift < 32; shift += 8) {
    starts.fill(0);
    for (let i = 0; i < length; i++) starts[((keys[order[i]] >>> shift) & 255) + 1]++;
    for (let digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (let i = 0; i < length; i++) next[starts[(keys[order[i]] >>> shift) & 255]++] = order[i];
    [order, next] = [next, order];
  }
  return order;
}

/** How many of the rows in `order` score under `score`, or with `orEqual` at most that. */
function rankOf(order: Uint32Array, scores: Float32Array, score: number, orEqual = false): number {
  let low = 0;
  for (let high = order.length; low < high;) {
    const middle = (low + high) >> 1;
    const own = scores[order[middle]];
    if (own < score || (orEqual && own === score)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns a function that picks one of `pool` for a row. It reaches as far down as up, so that it has no bias. */
function matcher(pool: ArrayLike<number>, scores: Float32Array, random: Random): (row: number) => number {
  const order = ranked(pool, scores);
  const usual = Math.sqrt(order.length);
  return (row) => {
    const below = rankOf(order, scores, scores[row]);
    const tied = below < order.length && scores[order[below]] === scores[row];
    const place = tied ? below + random.below(rankOf(order, scores, scores[row], true) - below + 1) : below;
    const reach = Math.floor(Math.max(LEAST_REACH, Math.min(usual, place, order.length - place)));
    const low = Math.max(0, place - reach);
    return order[low + random.below(Math.min(order.length, place + reach) - low)];
  };
}

export interface Matching {
  rows: number;
  known: number;
  outputs: number;
  /** Of all rows, and of the known ones. */
  predictions: Float32Array;
  targets: Float32Array;
}

/** A donor for each unknown row, from a bootstrap of the known ones. A category is decided level by level, the rarest first. */
export function matchDonors({ rows, known, outputs, predictions, targets }: Matching, random: Random): Uint32Array {
  const donors = new Uint32Array(rows);
  let pool = new Uint32Array(known);
  for (let i = 0; i < known; i++) pool[i] = random.below(known);
  if (outputs === 1) {
    const pick = matcher(pool, predictions, random);
    for (let row = known; row < rows; row++) donors[row] = pick(row);
    return donors;
  }
  const [scores, rest] = [new Float32Array(rows), new Float32Array(rows)];
  const chance = (row: number, level: number) => Math.max(LEAST_CHANCE, predictions[row * outputs + level]);
  for (let row = 0; row < rows; row++) for (let level = 0; level < outputs; level++) rest[row] += chance(row, level);
  let open = new Uint32Array(rows - known).map((_, i) => known + i);
  for (let level = outputs - 1; level > 0 && open.length > 0; level--) {
    const lacks = (row: number) => targets[row * outputs + level] < 0.5;
    for (let row = 0; row < rows; row++) {
      scores[row] = predictions[row * outputs + level] / rest[row];
      rest[row] -= chance(row, level);
    }
    const pick = matcher(pool, scores, random);
    open = open.filter((row) => lacks((donors[row] = pick(row))));
    pool = pool.filter(lacks);
  }
  return donors;
}

/** The known row whose value is nearest, of those in `order`. */
export function nearestKnown(order: Uint32Array, targets: Float32Array, value: number): number {
  const above = clamp(rankOf(order, targets, value), 1, order.length - 1);
  return order[value - targets[order[above - 1]] < targets[order[above]] - value ? above - 1 : above];
}
