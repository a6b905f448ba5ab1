// The repeated-measures model: each visit's own means by arm and slopes on the covariates, and one unstructured covariance.
// It is kept as each visit's regression on the covariates and the earlier visits, and fitted from sums by pattern of gaps.
import { cholesky, crossProduct, type Rows, solve, solveBackward, zeros } from "../../math/linear.ts";
import { dot, range } from "../../math/statistics.ts";
import type { Assumption } from "../../plan/options.ts";
import type { Random } from "../../random.ts";

/** A patient's row is an indicator for each arm, the covariates, and from `terms` on the visits, with 0 in the gaps. */
export interface Shape {
  arms: number;
  reference: number;
  terms: number;
  visits: number;
}

export interface Pattern {
  /** The last visit with a score, or -1, and the gaps before it. */
  last: number;
  holes: number[];
  strategy: Assumption;
  /** The visits that exist for these patients, as none after a death does. */
  open: boolean[];
}

export interface Group extends Pattern {
  rows: Float64Array[];
  count: number;
  /** The rows' cross-products, both triangles. */
  sums: Rows;
}

export interface Repeated extends Shape {
  /** For each visit, its coefficients on all that comes before it in a row, and its residual deviation. */
  slopes: Float64Array[];
  sigmas: number[];
  /** Each arm's mean above the reference's, by visit. */
  gains: Float64Array[];
}

export function sumsOf(rows: Float64Array[], size: number): Rows {
  const sums = crossProduct(rows, size);
  sums.forEach((row, i) => row.subarray(0, i).forEach((value, j) => (sums[j][i] = value)));
  return sums;
}

export function addSums(total: Rows, sums: Rows, factor = 1): void {
  for (let i = 0; i < total.length; i++) for (let j = 0; j < total.length; j++) total[i][j] += factor * sums[i][j];
}

/** Gaps before the last visit are missing at random. Their means are `weights` times the row; `factor` is of their precision. */
export function bridgeOf({ last, holes }: Pattern, { terms, visits, slopes, sigmas }: Repeated) {
  const precision = zeros(holes.length, terms + visits);
  for (let t = holes[0]; t <= last; t++) {
    const own = slopes[t];
    holes.forEach((hole, h) => {
      const weight = (hole === t ? 1 : hole < t ? -own[terms + hole] : 0) / sigmas[t] ** 2;
      for (let j = 0; j < own.length; j++) precision[h][j] -= weight * own[j];
      precision[h][terms + t] += weight;
    });
  }
  const factor = cholesky(precision.map((row) => new Float64Array(holes.map((hole) => row[terms + hole]))));
  const covariance = holes.map((hole) =>
    solve(
      factor,
      holes.map((other) => Number(other === hole)),
    ),
  );
  const weights = covariance.map((row) => {
    const own = new Float64Array(terms + visits);
    for (let h = 0; h < row.length; h++) for (let j = 0; j < own.length; j++) own[j] -= row[h] * precision[h][j];
    for (const hole of holes) own[terms + hole] = 0;
    return own;
  });
  return { factor, covariance, weights };
}

/** Adds to `total` what the holes add to a group's sums, in expectation. */
function addHoles(total: Rows, group: Group, model: Repeated): void {
  const { covariance, weights } = bridgeOf(group, model);
  weights.forEach((own, h) => {
    const at = model.terms + group.holes[h];
    const across = group.sums.map((row) => dot(row, own));
    for (let j = 0; j < across.length; j++) {
      total[at][j] += across[j];
      total[j][at] += across[j];
    }
    weights.forEach(
      (other, k) => (total[at][model.terms + group.holes[k]] += dot(across, other) + group.count * covariance[h][k]),
    );
  });
}

/** The model from the groups, whose holes `addFor` adds to the sums; with `random`, a draw from its posterior. */
function estimate(
  shape: Shape,
  groups: Group[],
  addFor: (total: Rows, group: Group) => void,
  random?: Random,
): Repeated {
  const { terms, visits, arms, reference } = shape;
  const total = zeros(terms + visits, terms + visits);
  const model: Repeated = { terms, visits, arms, reference, slopes: [], sigmas: [], gains: zeros(arms, visits) };
  for (let t = visits - 1, count = 0; t >= 0; t--) {
    for (const group of groups) {
      if (group.last !== t) continue;
      count += group.count;
      addFor(total, group);
    }
    const size = terms + t;
    const whole = cholesky(total.slice(0, size + 1));
    const factor = whole.slice(0, size);
    // The divisor is that of restricted maximum likelihood.
    const sigma = whole[size][size] / Math.sqrt(random?.chiSquare(count - size) ?? count - terms);
    const side = whole[size]
      .slice(0, size)
      .map((value, j) => value + (total[j][j] > 0 ? sigma * (random?.normal() ?? 0) : 0));
    [model.slopes[t], model.sigmas[t]] = [solveBackward(factor, side), sigma];
  }
  model.gains.forEach((gains, arm) =>
    model.slopes.forEach((own, t) => (gains[t] = own[arm] - own[reference] + dot(own.subarray(terms), gains))),
  );
  return model;
}

const hasHoles = (groups: Group[]) => groups.some(({ holes }) => holes.length > 0);

/** By EM, which takes one step if every gap is a drop-out. Scores are expected to be standardised. */
export function fitRepeated(shape: Shape, groups: Group[], start?: Repeated, tolerance = 1e-8) {
  const step = (old?: Repeated) =>
    estimate(shape, groups, (total, group) => {
      addSums(total, group.sums);
      if (old && group.holes.length > 0) addHoles(total, group, old);
    });
  let model = step(start);
  let [iterations, converged] = [1, !hasHoles(groups)];
  for (; !converged && iterations < 1000; iterations++) {
    const old = model;
    model = step(old);
    converged = model.slopes.every((row, t) => row.every((value, j) => Math.abs(value - old.slopes[t][j]) < tolerance));
  }
  return { model, iterations, converged };
}

/** Makes a fill from its conditional mean and a normal deviate of its own spread. */
export type Chance = (mean: number, deviate: number) => number;

/** Returns a function that puts the holes' conditional means into a row, or with `random` draws. */
export function bridger(
  pattern: Pattern,
  model: Repeated,
  random?: Random,
  chance?: Chance,
): (row: Float64Array) => void {
  const { holes } = pattern;
  const { factor, weights } = holes.length > 0 ? bridgeOf(pattern, model) : { factor: [], weights: [] };
  return (row) => {
    if (holes.length === 0) return;
    const noise =
      random &&
      solveBackward(
        factor,
        holes.map(() => random.normal()),
      );
    holes.forEach(
      (hole, h) => (row[model.terms + hole] = noise ? chance!(dot(weights[h], row), noise[h]) : dot(weights[h], row)),
    );
  };
}

/** A draw from the posterior: exact under pure drop-out, else after Gibbs steps from the last draw. */
export function drawRepeated(groups: Group[], previous: Repeated, random: Random, chance: Chance): Repeated {
  const step = (old: Repeated) =>
    estimate(
      old,
      groups,
      (total, group) => {
        if (group.holes.length === 0) return addSums(total, group.sums);
        const rows = group.rows.map((row) => row.slice());
        rows.forEach(bridger(group, old, random, chance));
        addSums(total, sumsOf(rows, total.length));
      },
      random,
    );
  return range(hasHoles(groups) ? 2 : 1).reduce(step, previous);
}

/**
 * Carries a bridged row on past drop-out (Carpenter, Roger and Kenward 2013). The reference mean is the model's with only
 * the arm changed. Without `deviates` these are conditional means, which are linear in the row.
 */
export function carryOn(
  row: Float64Array,
  last: number,
  model: Repeated,
  assumption: Assumption,
  deviates?: ArrayLike<number>,
  chance?: Chance,
): void {
  const { terms, visits, arms, slopes, sigmas, gains } = model;
  const gainAt = (t: number) => {
    let gain = 0;
    for (let arm = 0; arm < arms; arm++) gain += row[arm] * gains[arm][t];
    return gain;
  };
  const kept = assumption === "cir" && last >= 0 ? gainAt(last) : 0;
  const shiftAt = (t: number) => (t > last || assumption === "cr" ? kept - gainAt(t) : 0);
  for (let t = last + 1; t < visits; t++) {
    let mean = dot(slopes[t], row);
    if (assumption !== "mar") for (let s = 0; s <= t; s++) mean += (s < t ? -slopes[t][terms + s] : 1) * shiftAt(s);
    row[terms + t] = deviates ? chance!(mean, sigmas[t] * deviates[t]) : mean;
  }
}
