import { type Frame } from "../table/frame.ts";
import type { Summary } from "../table/summary.ts";

/** Columns in one unit differ in level and spread by less than this many of the smaller spread. */
const ONE_UNIT = 100;
/** Fewer columns may be alike by chance. */
const FEWEST_ALIKE = 7;

/**
 * For each feature, the same measurement one step earlier, or -1: a subject's visit before, or in a wide table the
 * column before, if that is named alike (week0, week2) or holds like values.
 */
export function precedingFeatures({ features }: Frame, summaries: Summary[]): number[] {
  const stems = features.map(({ name }) => /^[a-z]*/i.exec(name)![0].toLowerCase());
  return features.map(({ previous, indicator }, j) => {
    if (previous !== undefined) return previous;
    let before = j - 1;
    while (summaries[before]?.count === 0) before--;
    if (before < 0 || indicator || features[before].indicator || !(summaries[j].deviation > 0)) return -1;
    const [a, b] = [summaries[before], summaries[j]];
    const [apart, narrow, wide] = [
      Math.abs(a.mean - b.mean),
      Math.min(a.deviation, b.deviation),
      Math.max(a.deviation, b.deviation),
    ];
    const alike = apart < narrow && wide < 3 * narrow && features.length >= FEWEST_ALIKE;
    return alike || (stems[before] === stems[j] && Math.max(apart, wide) < ONE_UNIT * (narrow || b.deviation))
      ? before
      : -1;
  });
}
