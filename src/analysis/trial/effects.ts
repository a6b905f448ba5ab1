// The analysis of the draws: an ANCOVA of each, pooled by Rubin's rules, under any further shift of the drop-outs.
import { cholesky, crossProduct, type Rows, solve, weightedSum, zeros } from "../../math/linear.ts";
import { dot, range, sum } from "../../math/statistics.ts";
import { pool, type Pooled } from "../pool.ts";
import type { Design } from "./design.ts";
import { designFactor } from "./means.ts";

export const LEVEL = 0.05;

/** One visit's ANCOVA. A completed table is kept as a few sums, from which any shift can be worked out. */
export class Ancova {
  readonly patients: number;
  private readonly factor: Rows;
  /** For each arm, the sum of its drop-outs' terms. */
  private readonly dropped: Rows;
  private readonly draws: { side: Float64Array; squares: number; dropped: Float64Array }[] = [];

  constructor(
    private readonly design: Design,
    readonly visit: number,
  ) {
    const { groups, arms, terms } = design;
    const open = groups.filter((group) => group.open[visit]);
    this.patients = sum(open.map(({ count }) => count));
    this.factor = designFactor(design, groups, visit);
    this.dropped = zeros(arms, terms);
    for (const { sums } of open.filter(({ last }) => last < visit))
      this.dropped.forEach((row, arm) => row.forEach((_, k) => (row[k] += sums[arm][k])));
  }

  /** `completed` has each group's rows, and `scoreOf` reads the value to analyse from one. */
  add(completed: Float64Array[][], scoreOf: (row: Float64Array, patient: number) => number): void {
    const { groups, arms, terms } = this.design;
    const draw = { side: new Float64Array(terms), squares: 0, dropped: new Float64Array(arms) };
    groups.forEach(({ open, last, patients }, g) => {
      for (let i = 0; open[this.visit] && i < patients.length; i++) {
        const row = completed[g][i];
        const score = scoreOf(row, patients[i]);
        for (let k = 0; k < terms; k++) draw.side[k] += row[k] * score;
        for (let arm = 0; last < this.visit && arm < arms; arm++) draw.dropped[arm] += row[arm] * score;
        draw.squares += score * score;
      }
    });
    this.draws.push(draw);
  }

  /** The variance of a combination of the coefficients, for a residual variance of 1. */
  leverage(weights: number[]): number {
    return dot(weights, solve(this.factor, weights));
  }

  /** `weights` combine the coefficients, and `shifts` are added to each arm's drop-outs. */
  pooled(weights: number[], shifts: number[] = []): Pooled {
    const { terms } = this.design;
    const completeDf = this.patients - terms;
    const [moved, leverage] = [
      weightedSum(this.dropped.slice(0, shifts.length), shifts, terms),
      this.leverage(weights),
    ];
    const fits = this.draws.map((draw) => {
      const side = draw.side.map((value, k) => value + moved[k]);
      const coefficients = solve(this.factor, side);
      const squares = draw.squares + 2 * dot(shifts, draw.dropped) + dot(shifts, moved);
      return {
        estimate: dot(weights, coefficients),
        variance: (leverage * Math.max(0, squares - dot(side, coefficients))) / completeDf,
      };
    });
    return pool({ estimates: fits.map((fit) => fit.estimate), variances: fits.map((fit) => fit.variance), completeDf });
  }
}

/** The nearest shift, within 20 deviations, at which significance is lost or gained. */
export function tip(significant: (delta: number) => boolean, deviation: number): number | null {
  const now = significant(0);
  for (let [near, far] = [0, deviation / 8]; near < 20 * deviation; [near, far] = [far, 1.25 * far]) {
    const crossings = [1, -1]
      .filter((sign) => significant(sign * far) !== now)
      .map((sign) => {
        let [inner, outer] = [sign * near, sign * far];
        for (let halving = 0; halving < 18; halving++) {
          const middle = (inner + outer) / 2;
          if (significant(middle) === now) inner = middle;
          else outer = middle;
        }
        return outer;
      });
    if (crossings.length > 0) return crossings.sort((a, b) => Math.abs(a) - Math.abs(b))[0];
  }
  return null;
}

/** A logistic regression's coefficients and the factor of their information; undefined if they run off, as where all respond. */
export function logistic(rows: Float64Array[], events: number[], terms: number) {
  const coefficients = new Float64Array(terms);
  const weighted = zeros(rows.length, terms);
  for (let step = 0; step < 25; step++) {
    const residuals = rows.map((row, i) => {
      const chance = 1 / (1 + Math.exp(-dot(coefficients, row)));
      for (let k = 0, root = Math.sqrt(chance * (1 - chance)); k < terms; k++) weighted[i][k] = root * row[k];
      return events[i] - chance;
    });
    const factor = cholesky(crossProduct(weighted, terms));
    const moves = solve(factor, weightedSum(rows, residuals, terms));
    for (const k of range(terms)) coefficients[k] += moves[k];
    if (moves.every((move) => Math.abs(move) < 1e-4)) return { coefficients, factor };
  }
  return undefined;
}
