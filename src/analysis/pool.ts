import cdf from "@stdlib/stats-base-dists-t-cdf";
import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import { InputError } from "../errors.ts";
import { deviation, mean } from "../math/statistics.ts";

export interface Analyses {
  /** One estimate from each completed table. */
  estimates: ArrayLike<number>;
  /** Their standard errors, or else their `variances`. */
  standardErrors?: ArrayLike<number>;
  variances?: ArrayLike<number>;
  /** The residual degrees of freedom that the analysis would have without gaps (default: infinite). */
  completeDf?: number;
  /** Of the interval (default: 0.95). */
  level?: number;
}

export interface Pooled {
  estimate: number;
  standardError: number;
  df: number;
  p: number;
  low: number;
  high: number;
  within: number;
  between: number;
  /** The fraction of missing information. */
  fmi: number;
}

/** Rubin's rules, with Barnard and Rubin's degrees of freedom. */
export function pool({ estimates, standardErrors, variances, completeDf = Infinity, level = 0.95 }: Analyses): Pooled {
  const squares = Array.from(variances ?? Array.from(standardErrors ?? [], (error) => error ** 2));
  const count = estimates?.length;
  if (!(count >= 2) || squares.length !== count)
    throw new InputError("pool needs at least two estimates, and a standard error or variance for each");
  if (!Array.from(estimates).every(Number.isFinite) || !squares.every((square) => square >= 0 && square < Infinity)) {
    throw new InputError("pool needs finite estimates, and variances of at least 0");
  }
  if (!(completeDf > 0 && level > 0 && level < 1))
    throw new InputError("pool needs a completeDf above 0 and a level between 0 and 1");
  const estimate = mean(estimates);
  const within = mean(squares);
  const between = (deviation(estimates) ** 2 * count) / (count - 1);
  const total = within + (1 + 1 / count) * between;
  const lost = total > 0 ? 1 - within / total : 0;
  const observed = completeDf < Infinity ? ((completeDf + 1) / (completeDf + 3)) * completeDf * (1 - lost) : Infinity;
  const df = 1 / (lost ** 2 / (count - 1) + 1 / observed);
  const standardError = Math.sqrt(total);
  // Past this a t distribution is normal to all digits that matter.
  const usable = Math.min(Math.max(df, 1e-3), 1e9);
  const reach = tQuantile((1 + level) / 2, usable) * standardError;
  const p = 2 * cdf(-Math.abs(estimate / standardError || 0), usable);
  return {
    estimate,
    standardError,
    df,
    p,
    low: estimate - reach,
    high: estimate + reach,
    within,
    between,
    fmi: lost + (2 * (1 - lost)) / (df + 3),
  };
}
