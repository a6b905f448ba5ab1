// Everything about an ensemble that hidden cells decide.
import { simplexWeights } from "../../math/linear.ts";
import { dot, sum } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { atHidden, type Fold, holdOut, judge, truthOf } from "../holdout.ts";
import type { Context, Findings } from "../method.ts";
import { svd } from "../svd.ts";
import { calibrate, type Calibration, rowSpreads, UNCALIBRATED } from "./calibration.ts";
import { blend, type Member, predictMembers, rowMeanMember } from "./ensemble.ts";
import { chooseRidge, GaussianFit } from "./fit.ts";
import { fitMixtures, type Mixture } from "./mixtures.ts";
import { neighbourResiduals } from "./residuals.ts";

export interface Plan {
  /** The number of components in each mixture. */
  sizes(matrix: Matrix): number[];
  /** Weigh the members by their errors on the hidden cells, not equally. */
  weighted: boolean;
  /** Try whether look-alike rows' residuals help. */
  neighbours: boolean;
  lowRank: boolean;
  limit: "on" | "off" | "auto";
}

function weighMembers(predictions: number[][], truth: number[]): number[] {
  const errors = predictions.map((predicted) => predicted.map((value, i) => value - truth[i]));
  const gram = errors.map((a) => Float64Array.from(errors, (b) => dot(a, b)));
  // A few cells' worth of error keeps a small hold-out from staking all on one member.
  const caution = (2 * Math.min(...gram.map((row, k) => row[k]))) / truth.length;
  gram.forEach((row, k) => (row[k] += caution));
  const weights = simplexWeights(gram).map((weight) => (weight < 0.02 ? 0 : weight));
  return weights.map((weight) => weight / sum(weights));
}

/** The least-squares slope of `errors` on `shifts`, or 0 unless it is three standard errors above 0. */
function usefulSlope(shifts: number[], errors: number[]): number {
  const slope = dot(shifts, errors) / dot(shifts, shifts);
  const scores = shifts.map((shift, i) => shift * (errors[i] - slope * shift));
  return dot(shifts, errors) > 3 * Math.sqrt(dot(scores, scores)) ? Math.min(slope, 1.5) : 0;
}

export interface Tuning {
  ridge: number;
  /** The Gaussian's, each mixture's, and then perhaps the row mean's and the low-rank model's. */
  weights: number[];
  neighbourWeight?: number;
  start?: Float32Array;
  starts: (number | Mixture)[];
  calibration: Calibration;
  /** How much wider than the model's own deviations the hidden cells' errors were. */
  widening: number;
  findings: Partial<Findings>;
}

/** As one member of a blend it need not settle fully. */
export const fitLowRank = (matrix: Matrix, context: Context) =>
  svd.fit(matrix, { ...context, settings: { ...context.settings, iterations: 20, tolerance: 5e-3 } });

/** A 95% point needs more hidden cells than the choice of a model does. */
const CALIBRATION_CELLS = 5000;

interface Trial {
  fold: Fold;
  model: { precision: Float32Array; mixtures: Mixture[] };
  members: Member[];
}

const hiddenPart = (trials: Trial[], part: keyof Member): number[][] =>
  trials[0].members.map((_, k) =>
    atHidden(
      trials.map(({ fold }) => fold),
      trials.map(({ members }) => members[k][part]!),
    ),
  );

export async function tune(
  matrix: Matrix,
  folds: Fold[],
  sizes: number[],
  plan: Plan,
  context: Context,
): Promise<Tuning> {
  const { backend, settings } = context;
  const wantsVariances = Boolean(settings.errors || settings.draws || context.saving);
  const fits = folds.map((fold) => new GaussianFit(context, fold.matrix));
  const ridge = settings.ridge ?? (await chooseRidge(context, folds, fits));
  const finish = async (fold: Fold, fit: GaussianFit, steps: number): Promise<Trial> => {
    for (let step = 0; step < steps; step++) fit.step(ridge);
    const mixtures = await fitMixtures(context, fit, sizes, "fitting mixtures");
    const model = { precision: await backend.read(fit.precision), mixtures };
    const members: Member[] = await predictMembers(backend, model, fold.matrix, wantsVariances);
    if (plan.weighted && context.oneUnit) members.push(rowMeanMember(fold.matrix, members[0]));
    if (plan.lowRank) members.push({ ...members[0], ...(await fitLowRank(fold.matrix, context)).prediction });
    return { fold, model, members };
  };
  const trials: Trial[] = [];
  for (const [i, fold] of folds.entries()) trials.push(await finish(fold, fits[i], settings.ridge ? 6 : 2));

  const truth = truthOf(folds);
  const predictions = hiddenPart(trials, "fills");
  const weights = plan.weighted ? weighMembers(predictions, truth) : predictions.map(() => 1 / predictions.length);
  const predicted = Array.from(blend(predictions, weights));
  let neighbourWeight = 0;
  if (plan.neighbours) {
    const shifts = [];
    for (const { fold, model, members } of trials) {
      shifts.push(
        await neighbourResiduals(
          backend,
          fold.matrix,
          model.precision,
          blend(
            members.map(({ fills }) => fills),
            weights,
          ),
        ),
      );
    }
    const hiddenShifts = atHidden(folds, shifts);
    neighbourWeight = usefulSlope(
      hiddenShifts,
      truth.map((value, i) => value - predicted[i]),
    );
    hiddenShifts.forEach((shift, i) => (predicted[i] += neighbourWeight * shift));
  }
  const { precision: start, mixtures: starts } = trials[0].model;
  const tuning = {
    ridge,
    weights,
    neighbourWeight,
    start,
    starts,
    calibration: UNCALIBRATED,
    widening: 1,
    findings: judge(folds, predicted, context),
  };
  if (!wantsVariances) return tuning;

  // These folds decide nothing about the fills, which so are the same with and without standard errors.
  const wanted = { enough: CALIBRATION_CELLS - truth.length, most: 12, purpose: "calibration" };
  for (const fold of settings.errors && !neighbourWeight ? await holdOut(matrix, context, wanted) : []) {
    trials.push(await backend.scope(() => finish(fold, new GaussianFit(context, fold.matrix), 8)));
    predicted.push(...blend(hiddenPart(trials.slice(-1), "fills"), weights));
  }
  const all = trials.map(({ fold }) => fold);
  const errors = truthOf(all).map((value, i) => predicted[i] - value);
  const variances = blend(hiddenPart(trials, "variances"), weights);
  const calibration = calibrate(
    errors,
    variances,
    atHidden(
      all,
      all.map((fold) => rowSpreads(fold.matrix)),
    ),
  );
  const widening = Math.sqrt(dot(errors.slice(0, truth.length), errors) / sum(variances.subarray(0, truth.length)));
  return { ...tuning, calibration, widening };
}
