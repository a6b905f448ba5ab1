// Whether a matrix's gaps are low values. Hiding cells at random cannot judge that, so it goes by evidence in the gaps.
import { density, normalQuantile } from "../math/normal.ts";
import { correlation, deviation, dot, mean, range, sum, thin } from "../math/statistics.ts";
import { allKnown, type Glimpse, knownIn, levelShare } from "./glimpse.ts";
import type { GapMeaning } from "./plan.ts";

/** Intensities differ most from feature to feature. Log ratios do not. */
const LEAST_LEVEL_SHARE = 0.3;
/** Standard errors that evidence must reach: chance does so three times in 10,000, and in 100,000. */
const EDGE_EVIDENCE = 3.4;
const CURVE_EVIDENCE = 4;
/** With fewer features a panel is targeted, and each has its own calibration. Uneven gaps must then show a limit too, so less will do. */
const TARGETED_PANEL = 100;
const PANEL_EVIDENCE = 2.3;
/** The log odds of a gap must fall by this much for each deviation of level. */
const LEAST_SLOPE = 0.5;
/** A feature's lower tail shows from this many known values. */
const FEWEST_FOR_EDGE = 15;
/** The spread, in deviations, of a normal sample's lowest value. */
const EDGE_SPREAD = 0.4;
/** An effect counts as present from this share of what sharp limits would give. */
const MOST_OF_IT = 0.5;

const gapsIn = (values: number[]) => values.filter(Number.isNaN).length;

/** Logistic regression of each feature's gaps on its level. The sandwich error allows for gaps that come in runs. */
function curveEvidence(features: Glimpse): { slope: number; z: number } {
  const seen = features.filter((values) => gapsIn(values) < values.length);
  const levels = seen.map((values) => mean(knownIn(values)));
  const [centre, spread] = [mean(levels), deviation(allKnown(seen))];
  const x = levels.map((level) => (level - centre) / spread);
  const shares = seen.map((values) => gapsIn(values) / values.length);
  let [level, slope] = [Math.log(mean(shares) / (1 - mean(shares))), 0];
  let z = 0;
  for (let step = 0; step < 6; step++) {
    const chances = x.map((own) => 1 / (1 + Math.exp(slope * own - level)));
    const weights = chances.map((chance) => chance * (1 - chance));
    const middle = dot(weights, x) / sum(weights);
    const scores = x.map((own, i) => (middle - own) * (shares[i] - chances[i]));
    // At a slope of 0 this is the score test.
    if (step === 0) z = sum(scores) / Math.sqrt(dot(scores, scores));
    const move = sum(scores) / sum(x.map((own, i) => weights[i] * (own - middle) ** 2));
    level += (sum(shares) - sum(chances)) / sum(weights) + move * middle;
    slope += move;
    if (slope > 4 * LEAST_SLOPE) break;
  }
  return { slope, z };
}

const standardised = (values: number[]) => {
  const known = knownIn(values);
  const [centre, spread] = [mean(known), deviation(known)];
  return values.map((value) => (value - centre) / spread);
};

/** How far a normal's mean lies above 0, and how wide it is, once its lowest `share` is cut off. */
function cutNormal(share: number) {
  const cut = normalQuantile(share);
  const centre = density(cut) / (1 - share);
  return { centre, spread: Math.sqrt(1 + cut * centre - centre ** 2), depth: density(cut) / share };
}

/** A feature that is cut off at its limit lacks a lower tail, the more so the more gaps it has. Complete ones show what is usual. */
function edgeEvidence(features: Glimpse): { share: number; z: number } {
  const expectations = new Map<number, { full: number; cut: number }>();
  const tails = features.map((values) => {
    const known = knownIn(values);
    const gaps = values.length - known.length;
    if (!expectations.has(gaps)) {
      const [lost, first] = [gaps / values.length, 0.625 / (known.length + 0.25)];
      const { centre, spread } = gaps > 0 ? cutNormal(lost) : { centre: 0, spread: 1 };
      expectations.set(gaps, {
        full: -normalQuantile(first),
        cut: (centre - normalQuantile(lost + (1 - lost) * first)) / spread,
      });
    }
    const { full, cut } = expectations.get(gaps)!;
    // One wild low value must not outweigh many features.
    return { expected: full - cut, short: Math.max(-2 * EDGE_SPREAD, full + Math.min(...known)), gaps };
  });
  const complete = tails.filter(({ gaps }) => gaps === 0);
  const usual = complete.length >= 5 ? Math.max(0, mean(complete.map(({ short }) => short))) : 0;
  const expected = tails.map((tail) => tail.expected);
  const score = dot(
    expected,
    tails.map(({ short }) => short - usual),
  );
  return { share: score / dot(expected, expected), z: score / (EDGE_SPREAD * Math.sqrt(dot(expected, expected))) };
}

/** Where a feature is missing for being low, the feature that goes best with it is low too. */
function partnersDisagree(features: Glimpse): boolean {
  const gappy = features.filter((values) => gapsIn(values) > 0);
  const partners = thin(features.length, 60).map((i) => features[i]);
  let [observed, expected, cells] = [0, 0, 0];
  for (const values of thin(gappy.length, 30).map((i) => gappy[i])) {
    const agreements = partners.map((other) => (other === values ? 0 : correlation(values, other) || 0));
    const best = Math.max(...agreements);
    // The best of many is high by chance alone.
    if (best < 4 / Math.sqrt(values.length - gapsIn(values))) continue;
    const there = knownIn(partners[agreements.indexOf(best)].filter((_, i) => Number.isNaN(values[i])));
    observed -= sum(there);
    expected += best * there.length * cutNormal(gapsIn(values) / values.length).depth;
    cells += there.length;
  }
  return expected > CURVE_EVIDENCE * Math.sqrt(cells) && observed < (MOST_OF_IT / 2) * expected;
}

/** Gaps that fall at random are spread over the features as coin tosses are. */
function spreadByChance(features: Glimpse): boolean {
  const counts = features.map(gapsIn);
  const dispersion = deviation(counts) ** 2 / (mean(counts) * (1 - mean(counts) / features[0].length));
  return Math.abs(Math.log(dispersion)) < Math.max(Math.LN2, 3 * Math.sqrt(2 / features.length));
}

/** `lowerHaveMore` says that low features have more gaps, as far as a panel too small for a curve can show. */
function hasOwnLimits(glimpse: Glimpse, lowerHaveMore: boolean): boolean {
  const usable = glimpse.filter((values) => values.length - gapsIn(values) >= FEWEST_FOR_EDGE);
  if (usable.length < Math.max(3, glimpse.length / 2) || spreadByChance(usable)) return false;
  const features = usable.map(standardised).filter((values) => values.some(Number.isFinite));
  const { share, z } = edgeEvidence(features);
  return (lowerHaveMore || (share > MOST_OF_IT && z > EDGE_EVIDENCE)) && !partnersDisagree(features);
}

/** Gaps that run on to a row's end, and spare its start, are a trial's drop-outs. */
function isDropOut(features: Glimpse): boolean {
  const width = features[0].length;
  const incomplete = features.filter((values) => gapsIn(values) > 0 && gapsIn(values) < width);
  const trailing = incomplete.filter((values) => values.findIndex(Number.isNaN) === width - gapsIn(values));
  const lackFirst = incomplete.filter(([first]) => Number.isNaN(first));
  // One poor sample can come last too, but then the first has its gaps as well.
  return trailing.length > (lackFirst.length < (0.2 * incomplete.length) / width ? 0.3 : 0.9) * incomplete.length;
}

/** `features` are on the plan's scale. */
export function judgeGaps(features: Glimpse, logged: boolean): { meaning: GapMeaning; reason: string } {
  const random = (reason: string) => ({ meaning: "random" as const, reason });
  if (!features.some((values) => values.includes(NaN))) return random("there are few or none");
  const some = allKnown(thin(features.length, 50).map((i) => features[i]));
  const intensities = logged || mean(some) > deviation(some);
  if (!intensities || features[0].length < 3) return random("the values are not intensities");
  const { slope, z } = curveEvidence(features);
  if (hasOwnLimits(features, features.length < TARGETED_PANEL && slope > LEAST_SLOPE && z > PANEL_EVIDENCE))
    return { meaning: "own limits", reason: "they gather in features that are low, or that lack their low values" };
  if (slope > LEAST_SLOPE && z > CURVE_EVIDENCE && levelShare(features) > LEAST_LEVEL_SHARE && !isDropOut(features))
    return { meaning: "detection limit", reason: "they are much likelier among low values" };
  return random("they are not clearly likelier among low values");
}

/** The share of known values under their stated limits, past which a file plainly reports such values, and does not blank them. */
const REPORTED_BELOW = 0.01;

/** Whether stated limits explain the gaps: `pairs` are known values with their limits. */
export const limitsExplainGaps = (pairs: [value: number, limit: number][]): boolean =>
  range(pairs.length).filter((i) => pairs[i][0] < pairs[i][1]).length <= REPORTED_BELOW * pairs.length;
