// What each column of records can hold, from all of its values.
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { LevelTally } from "../table/cells.ts";
import type { Typed } from "../table/types.ts";
import { PERCENT_NAME } from "./names.ts";
import type { Plan } from "./plan.ts";
import type { Facts, Survey } from "./survey.ts";

const MOST_LEVELS = 200;
/** Fewer known values may all be whole by chance, or by the haste of an example. */
const FEWEST_WHOLE = 8;
/** A scale has at most this many steps, each taken this often on average. Codes and doses, which skip most numbers, may have more. */
const MOST_STEPS = 10;
const MOST_CODES = 50;
const ROWS_PER_STEP = 5;
/** No continuous quantity is exactly 0 this often. */
const SPIKE_SHARE = 0.05;
/** Whole numbers that start above this are rounded measurements, such as ages. */
const FIRST_COUNT = 1;

class ValueTally {
  readonly distinct = new Set<number>();
  whole = true;
  zeros = 0;
  leastPositive = Infinity;

  add(value: number): void {
    if (this.distinct.size <= MOST_CODES) this.distinct.add(value);
    this.whole &&= Number.isInteger(value);
    if (value === 0) this.zeros++;
    else if (value > 0 && value < this.leastPositive) this.leastPositive = value;
  }
}

function typeOf(name: string, { count, least, most }: Facts, tally: ValueTally): Typed {
  const { distinct, whole, zeros, leastPositive } = tally;
  const values = [...distinct].sort((a, b) => a - b);
  const repeats = count / values.length;
  const skips =
    values.length <= MOST_CODES && whole && most - least > 4 * values.length && repeats >= 2 * ROWS_PER_STEP;
  if (values.length === 2 && (repeats >= ROWS_PER_STEP || (least === 0 && most === 1)))
    return { type: "binary", values };
  if (values.length > 2 && (skips || (values.length <= MOST_STEPS && repeats >= ROWS_PER_STEP)))
    return { type: "ordered", values };
  const percent = least >= 0 && most <= 100 && (most === 100 || PERCENT_NAME.test(name));
  const high = percent ? { high: 100 } : {};
  if (whole && count >= FEWEST_WHOLE) return { type: least >= 0 && least <= FIRST_COUNT ? "count" : "whole", ...high };
  if (least === 0 && most > 0 && zeros > Math.max(2, SPIKE_SHARE * count))
    return { type: "spike at zero", values: [0, leastPositive], ...high };
  return { type: percent || (least >= 0 && most <= 1) ? "bounded" : "continuous", ...high };
}

/** Gives each category its levels, and each of the `numeric` columns its type. */
export async function planTypes({ columns, gaps }: Plan, survey: Survey, numeric: number[]): Promise<void> {
  const { hints } = survey.sample.table;
  const categories = range(columns.length).filter((j) => columns[j].role === "category");
  const levels = categories.map((j) => new LevelTally(hints.levels?.get(j)));
  const tallies = numeric.map(() => new ValueTally());
  await survey.forEachRow((cells, row) => {
    for (let k = 0; k < numeric.length; k++) {
      const value = cells.number(row, numeric[k]);
      if (!Number.isNaN(value) && !(gaps.zeros && value === 0)) tallies[k].add(value);
    }
    categories.forEach((j, k) => {
      if (levels[k].add(cells, row, j) > MOST_LEVELS)
        throw new InputError(
          `column "${columns[j].name}" is past the limit of ${MOST_LEVELS} levels: leave it out with --columns`,
        );
    });
  });
  categories.forEach((j, k) => (columns[j].levels = levels[k].commonestFirst()));
  numeric.forEach((j, k) => {
    const { type, values, high } = typeOf(columns[j].name, survey.facts[j], tallies[k]);
    const declared = columns[j].type === "whole" && !values && type !== "count";
    Object.assign(columns[j], { type: declared ? "whole" : type, values, high: columns[j].high ?? high });
  });
}
