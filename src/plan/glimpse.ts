import { deviation, mean, thin } from "../math/statistics.ts";

/** Some of a matrix, small enough to judge at no cost: a list of features, each with a value or NaN for every sample. */
export type Glimpse = number[][];

/** Enough cells for any judgement. Both axes get the same treatment, so that turning a matrix turns its glimpse. */
const CELLS = 20_000;
const SHORT_AXIS = 100;

export function glimpseOf(rows: number, columns: number, valueAt: (row: number, column: number) => number): Glimpse {
  const short = Math.min(rows, columns, SHORT_AXIS);
  const [down, across] = rows >= columns ? [CELLS / short, short] : [short, CELLS / short];
  const picked = thin(columns, Math.floor(across));
  return thin(rows, Math.floor(down)).map((row) => picked.map((column) => valueAt(row, column)));
}

export const turned = (glimpse: Glimpse): Glimpse => glimpse[0].map((_, j) => glimpse.map((row) => row[j]));

export const knownIn = (values: number[]): number[] => values.filter(Number.isFinite);
export const allKnown = (glimpse: Glimpse): number[] => knownIn(([] as number[]).concat(...glimpse));

/** The share of all variance that lies between the rows' levels, beyond what chance would put there. */
export function levelShare(glimpse: Glimpse): number {
  const rows = glimpse.map(knownIn).filter(({ length }) => length > 1);
  const within = mean(rows.map((row) => (deviation(row) ** 2 * row.length) / (row.length - 1)));
  const between = deviation(rows.map(mean)) ** 2 - within * mean(rows.map(({ length }) => 1 / length));
  return between / (between + within) || 0;
}
