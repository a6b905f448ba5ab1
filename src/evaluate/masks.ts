import { deviation, mean, range } from "../math/statistics.ts";
import type { Random } from "../random.ts";

export const maskNames = ["random", "dropout", "low"] as const;
export type MaskName = (typeof maskNames)[number];

/** Known cells that may be hidden, as places in `values`; and the same as series, each in the order of time. */
export interface Candidates {
  cells: number[];
  series: () => number[][];
  /** A cell's value on a scale that all columns share. */
  comparable(cell: number): number;
}

/** The cells to hide: about `rate` of the candidates. */
export const masks: Record<MaskName, (candidates: Candidates, rate: number, random: Random) => number[]> = {
  random: ({ cells }, rate, random) => cells.filter(() => random.uniform() < rate),

  /** Series lose their ends, never their first value. */
  dropout({ cells, series }, rate, random) {
    const all = series();
    const hidden: number[] = [];
    for (const i of random.sample(all.length)) {
      if (hidden.length >= rate * cells.length) break;
      if (all[i].length > 1) hidden.push(...all[i].slice(1 + random.below(all[i].length - 1)));
    }
    return hidden;
  },

  /** A logistic detection limit, set where it hides the asked share. */
  low({ cells, comparable }, rate, random) {
    const values = cells.map(comparable);
    const [centre, spread] = [mean(values), deviation(values)];
    const chance = (value: number, limit: number) => 1 / (1 + Math.exp(4 * ((value - centre) / spread - limit)));
    const limit = range(20).reduce(
      (at, step) => at + (mean(values.map((value) => chance(value, at))) < rate ? 4 : -4) / 2 ** step,
      0,
    );
    return cells.filter((_, i) => random.uniform() < chance(values[i], limit));
  },
};
