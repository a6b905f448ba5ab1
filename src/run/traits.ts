// What kind of data a frame holds, as far as that changes how it is best filled.
import { InputError } from "../errors.ts";
import { deviation, mean, quantile, range, skewness, thin } from "../math/statistics.ts";
import { gapsIn, type Matrix, rowOf } from "../matrix.ts";
import type { Scaling } from "../methods/method.ts";
import type { Settings } from "../options.ts";
import { Random } from "../random.ts";
import { type Frame, valueAt } from "../table/frame.ts";
import type { Shifts } from "../routines/scale.ts";
import { inOneUnit } from "../table/scaling.ts";
import type { Summary } from "../table/summary.ts";

const LEAST_SKEW = 1.5;

/** Features that a log scale may suit: never negative, skewed, and far less so after it. Zeros are shifted by the least positive value. */
export function logCandidates(
  frame: Frame,
  rows: ArrayLike<number>,
  raw: Summary[],
  { log = "auto", method }: Settings,
): Shifts {
  const shifts: Shifts = raw.map(() => null);
  if (log === "off" || (log === "auto" && method !== "auto" && method !== "downshift")) return shifts;
  const numeric = range(raw.length).filter((j) => !frame.features[j].indicator && raw[j].most > raw[j].least);
  const negative = numeric.find((j) => raw[j].least < 0);
  if (log === "on" && negative !== undefined)
    throw new InputError(`--log on: column "${frame.features[negative].name}" has negative values`);
  const together = frame.isMatrix && (rows.length < raw.length || inOneUnit(raw));
  const random = new Random(0, "skew");
  for (const group of together ? [numeric] : numeric.map((j) => [j])) {
    if (group.some((j) => raw[j].least < 0) || (log === "auto" && group.every((j) => raw[j].most <= 1))) continue;
    const cells = rows.length * group.length;
    const picked = cells <= 10_000 ? range(cells) : range(10_000).map(() => random.below(cells));
    const sample = picked
      .map((cell) => valueAt(frame, rows[Math.floor(cell / group.length)], group[cell % group.length]))
      .filter((value) => value >= 0);
    const shift = group.every((j) => raw[j].least > 0)
      ? 0
      : quantile(
          sample.filter((value) => value > 0),
          0,
        ) || 1;
    const skew = skewness(sample);
    const helps =
      sample.length >= 20 &&
      skew > LEAST_SKEW &&
      Math.abs(skewness(sample.map((value) => Math.log(value + shift)))) < skew / 2;
    if (helps || log === "on") for (const j of group) shifts[j] = shift;
  }
  return shifts;
}

/**
 * Intensities are mostly positive, alike from sample to sample, and differ most from feature to feature.
 * Log ratios are not; nor are a trial's scores, whose gaps run on to the last visit.
 */
export function mayBeIntensities(matrix: Matrix, { centres, scales }: Scaling, logged: boolean): boolean {
  const { rows, variables, gapStarts, gapColumns } = matrix;
  if (rows < 100 || variables < 3) return false;
  const spread = quantile(scales, 0.5);
  if (
    deviation(centres) > spread ||
    quantile(scales, 0.9) > 2 * quantile(scales, 0.1) ||
    !(logged || mean(centres) > spread)
  )
    return false;
  const sample = thin(rows, 2000);
  const rowMeans = sample
    .map((row) => mean(rowOf(matrix, row).filter((value) => !Number.isNaN(value))))
    .filter(Number.isFinite);
  if (deviation(rowMeans) ** 2 < 0.3 + 0.7 / variables) return false;
  // A row's gaps are one trailing run if they begin that many columns from its end.
  const incomplete = sample.filter((row) => gapsIn(matrix, row) > 0 && gapsIn(matrix, row) < variables);
  const trailing = incomplete.filter((row) => gapColumns[gapStarts[row]] === variables - gapsIn(matrix, row));
  const lackFirst = incomplete.filter((row) => gapColumns[gapStarts[row]] === 0);
  // One poor sample can come last too, but then the first has its gaps as well; a baseline has next to none.
  return trailing.length <= (lackFirst.length < (0.2 * incomplete.length) / variables ? 0.3 : 0.9) * incomplete.length;
}

/** Pairs of variables that no row has both of; at most a few. */
export function neverKnownTogether(matrix: Matrix, counts: number[]): [number, number][] {
  const { rows, stride, values } = matrix;
  const fewestFirst = range(counts.length).sort((a, b) => counts[a] - counts[b]);
  const pairs: [number, number][] = [];
  let work = 0;
  for (const [i, a] of fewestFirst.entries()) {
    for (let k = i + 1; k < counts.length && counts[a] + counts[fewestFirst[k]] <= rows; k++) {
      const b = fewestFirst[k];
      let row = 0;
      while (row < rows && Number.isNaN(values[row * stride + a] + values[row * stride + b])) row++;
      if (row === rows) pairs.push([Math.min(a, b), Math.max(a, b)]);
      if (pairs.length >= 20 || (work += row + 1) > 2e7) return pairs;
    }
  }
  return pairs;
}
