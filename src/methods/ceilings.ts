// Gaps that are known to lie below a limit.
import { below, density, normalQuantile, REACH } from "../math/normal.ts";
import type { Matrix } from "../matrix.ts";
import type { Random } from "../random.ts";

/** The mean of a normal value, given that it went missing: surely so below `ceiling`, and above it by the chance `doubt`. */
function meanBelow(mean: number, deviation: number, ceiling: number, doubt: number): number {
  const z = (ceiling - mean) / deviation;
  if (z < -REACH) return doubt > 0 ? mean : ceiling + deviation / z;
  return mean - (deviation * (1 - doubt) * density(z)) / (doubt + (1 - doubt) * below(z));
}

/** Moves each fill, whose variance is given, to its mean under its ceiling. */
export function lowerFills({ ceilings }: Matrix, fills: Float32Array, variances: Float32Array): void {
  ceilings?.values.forEach((ceiling, gap) => {
    if (ceiling < Infinity) fills[gap] = meanBelow(fills[gap], Math.sqrt(variances[gap]), ceiling, ceilings.doubt);
  });
}

/** Maps each draw to the same quantile of its distribution under the ceiling, so that a row's draws still agree. */
export function lowerDraws(
  { ceilings }: Matrix,
  draws: Float32Array,
  means: Float32Array,
  variances: Float32Array,
  random: Random,
): void {
  ceilings?.values.forEach((ceiling, gap) => {
    const [mean, deviation] = [means[gap], Math.sqrt(variances[gap])];
    const share = below(Math.max(-REACH, (ceiling - mean) / deviation));
    if (share === 1 || random.uniform() * (ceilings.doubt + (1 - ceilings.doubt) * share) < ceilings.doubt) return;
    draws[gap] = mean + deviation * normalQuantile(share * below((draws[gap] - mean) / deviation));
  });
}

/** For a method that knows nothing of ceilings, the variable's own deviation stands in for a fill's. */
export function keepUnderCeilings({ ceilings }: Matrix, fills: Float32Array): void {
  if (ceilings?.doubt !== 0) return;
  ceilings.values.forEach((ceiling, gap) => {
    if (fills[gap] >= ceiling) fills[gap] = meanBelow(fills[gap], 1, ceiling, 0);
  });
}
