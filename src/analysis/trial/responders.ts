// A yes-or-no result at the last visit: an outcome of two levels, or a threshold on a score.
import { InputError } from "../../errors.ts";
import { solve } from "../../math/linear.ts";
import { dot } from "../../math/statistics.ts";
import { parseNumber } from "../../table/table.ts";
import { pool, type Pooled } from "../pool.ts";
import type { Design } from "./design.ts";
import { Ancova, logistic } from "./effects.ts";

export type Interval = Pick<Pooled, "estimate" | "low" | "high" | "p">;

export interface Response {
  riskDifference: Interval;
  /** Null where, in some draw, all or none of an arm or a stratum respond. */
  oddsRatio: Interval | null;
}

export interface Rule {
  words: string;
  meets(score: number, patient: number): boolean;
}

/** `whole` scores are rounded first, as a real one would have been. */
export function ruleOf(
  { event, baselines, isChange }: Design,
  responder: string | undefined,
  whole: boolean,
): Rule | undefined {
  if (event && responder) throw new InputError("--responder needs a score, and this outcome has two levels");
  if (event) return { words: `"${event.name}"`, meets: (score) => score > 0.5 };
  if (responder === undefined) return undefined;
  const [, change, side, equal, amount = "", percent] =
    /^(change)?([<>])(=?)([^%]+)(%?)$/i.exec(responder.replace(/\s/g, "")) ?? [];
  const limit = parseNumber(amount);
  if (Number.isNaN(limit) || (percent && !change))
    throw new InputError(
      `--responder takes a threshold such as '<=7', 'change<=-5' or 'change<=-50%', not "${responder}"`,
    );
  if (change && isChange)
    throw new InputError(
      `--responder: the outcome is a change already, so give a threshold on it, such as '${side}${equal}${amount}'`,
    );
  if (change && (baselines.length === 0 || baselines.some(Number.isNaN)))
    throw new InputError("--responder: a change needs every patient's baseline");
  const meets = (score: number, patient: number) => {
    const own = (whole ? Math.round(score) : score) - (change ? baselines[patient] : 0);
    const beyond = ((percent ? (100 * own) / Math.abs(baselines[patient]) : own) - limit) * (side === ">" ? 1 : -1);
    return beyond > (equal ? -1e-9 : 1e-9);
  };
  return { words: responder, meets };
}

const intervalOf = ({ estimate, low, high, p }: Pooled, map: (value: number) => number = Number): Interval => ({
  estimate: map(estimate),
  low: map(low),
  high: map(high),
  p,
});

export class Responders {
  private readonly linear: Ancova;
  private readonly fits: ReturnType<typeof logistic>[] = [];

  constructor(
    private readonly design: Design,
    private readonly rule: Rule,
  ) {
    this.linear = new Ancova(design, design.visits - 1);
  }

  add(completed: Float64Array[][]): void {
    const { groups, terms, visits, centre, spread } = this.design;
    const eventOf = (row: Float64Array, patient: number) =>
      Number(this.rule.meets(centre + spread * row[terms + visits - 1], patient));
    this.linear.add(completed, eventOf);
    const open = groups.flatMap((group, g) =>
      group.open[visits - 1] ? [{ rows: completed[g], patients: group.patients }] : [],
    );
    const events = open.flatMap(({ rows, patients }) => rows.map((row, i) => eventOf(row, patients[i])));
    this.fits.push(
      logistic(
        open.flatMap(({ rows }) => rows),
        events,
        terms,
      ),
    );
  }

  pooled(weights: number[]): Response {
    const fits = this.fits.filter((fit) => fit !== undefined);
    const odds =
      fits.length === this.fits.length &&
      pool({
        estimates: fits.map(({ coefficients }) => dot(weights, coefficients)),
        variances: fits.map(({ factor }) => dot(weights, solve(factor, weights))),
      });
    return {
      riskDifference: intervalOf(this.linear.pooled(weights)),
      oddsRatio: odds ? intervalOf(odds, Math.exp) : null,
    };
  }
}
