// Everything about an ensemble that hidden cells decide.
import { simplexWeights } from "../../math/linear.ts";
import { dot, sum } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { atHidden, type Fold, holdOut, judge, truthOf } from "../holdout.ts";
import type { Context, Findings } from "../method.ts";
import { calibrate, type Calibration, rowSpreads, UNCALIBRATED } from "./calibration.ts";
import { blend, type Member } from "./ensemble.ts";
import { chooseRidge, FIRST_RIDGE, GaussianFit } from "./fit.ts";
import type { Mixture } from "./mixtures.ts";
import { neighbourResiduals } from "./residuals.ts";
import { type Cast, membersOf, runTrial, slopeOf, type Trial } from "./trial.ts";

export interface Plan {
  /** The number of components in each mixture, in the order in which they are worth their cost. */
  sizes(matrix: Matrix): number[];
  /** Weigh the members by their errors on the hidden cells, not equally. */
  weighted: boolean;
  /** Try whether look-alike rows' residuals help. */
  neighbours: boolean;
  lowRank: boolean;
  limit: "on" | "off" | "auto";
}

export interface Tuning {
  ridge: number;
  /** The Gaussian's precision, to start from. */
  start?: Float32Array;
  weights: { gaussian: number; rowMean?: number; lowRank?: number };
  /** Those that have a weight. */
  mixtures: (Mixture & { weight: number })[];
  neighbours?: { weight: number; candidates: Uint32Array };
  calibration: Calibration;
  /** How much wider than the model's own deviations the hidden cells' errors were. */
  widening: number;
  findings: Partial<Findings>;
}

/** A 95% point needs more hidden cells than the choice of a model does. */
const CALIBRATION_CELLS = 5000;

const foldsOf = (trials: Trial[]) => trials.map(({ fold }) => fold);

/** For each member, its fills or variances at the hidden cells. */
const hiddenPart = (trials: Trial[], part: keyof Member): number[][] =>
  membersOf(trials[0]).map((_, k) =>
    atHidden(
      foldsOf(trials),
      trials.map((trial) => membersOf(trial)[k][part]!),
    ),
  );

function weighMembers(predictions: number[][], truth: number[]): number[] {
  const errors = predictions.map((predicted) => predicted.map((value, i) => value - truth[i]));
  const gram = errors.map((a) => Float64Array.from(errors, (b) => dot(a, b)));
  // A few cells' worth of error keeps a small hold-out from staking all on one member.
  const caution = (2 * Math.min(...gram.map((row, k) => row[k]))) / truth.length;
  gram.forEach((row, k) => (row[k] += caution));
  const weights = simplexWeights(gram).map((weight) => (weight < 0.02 ? 0 : weight));
  return weights.map((weight) => weight / sum(weights));
}

/** Look-alike rows count if their slope is three standard errors above 0. Then they are added to `predicted`. */
async function tryNeighbours(trials: Trial[], weights: number[], predicted: number[], { backend }: Context) {
  const found = [];
  for (const trial of trials) {
    const fills = blend(
      membersOf(trial).map((member) => member.fills),
      weights,
    );
    found.push(await neighbourResiduals(backend, trial.fold.matrix, trial.precision, fills));
  }
  const shifts = atHidden(
    foldsOf(trials),
    found.map((own) => own.shifts),
  );
  const { slope, doubt } = slopeOf(
    shifts,
    truthOf(foldsOf(trials)).map((value, i) => value - predicted[i]),
  );
  if (!(slope > 3 * doubt)) return undefined;
  const weight = Math.min(slope, 1.5);
  shifts.forEach((shift, i) => (predicted[i] += weight * shift));
  return { weight, candidates: found[0].candidates };
}

/** The first `deciding` hidden cells are those that the ensemble was tuned on. */
function calibrateOn(trials: Trial[], weights: number[], predicted: number[], deciding: number) {
  const folds = foldsOf(trials);
  const errors = truthOf(folds).map((value, i) => predicted[i] - value);
  const variances = blend(hiddenPart(trials, "variances"), weights);
  return {
    calibration: calibrate(
      errors,
      variances,
      atHidden(
        folds,
        folds.map((fold) => rowSpreads(fold.matrix)),
      ),
    ),
    widening: Math.sqrt(dot(errors.slice(0, deciding), errors) / sum(variances.subarray(0, deciding))),
  };
}

export async function tune(matrix: Matrix, folds: Fold[], plan: Plan, context: Context): Promise<Tuning> {
  const { backend, settings } = context;
  const uncalibrated = { calibration: UNCALIBRATED, widening: 1 };
  if (folds.length === 0) {
    const ridge = settings.ridge ?? FIRST_RIDGE / 10;
    return { ...uncalibrated, ridge, weights: { gaussian: 1 }, mixtures: [], findings: judge([], [], context) };
  }
  const wantsVariances = Boolean(settings.errors || settings.draws || context.saving);
  const fits = folds.map((fold) => new GaussianFit(context, fold.matrix));
  const ridge = settings.ridge ?? (await chooseRidge(context, folds, fits));
  const sizes = plan.sizes(matrix);
  let cast: Cast = {
    sizes: sizes.toSorted((a, b) => a - b),
    probe: plan.weighted && folds.length === 1 && sizes.length > 1 ? sizes[0] : undefined,
    rowMean: plan.weighted && context.oneUnit,
    lowRank: plan.lowRank,
  };
  const trials: Trial[] = [];
  const addTrial = async (fold: Fold, fit: GaussianFit, steps: number) => {
    for (let step = 0; step < steps; step++) fit.step(ridge);
    trials.push(await runTrial(fold, fit, cast, wantsVariances, context));
    cast = { ...cast, sizes: trials[0].mixtures.map(({ model }) => model.components), probe: undefined };
  };
  for (const [i, fold] of folds.entries()) await addTrial(fold, fits[i], settings.ridge ? 6 : 2);

  const truth = truthOf(folds);
  const predictions = hiddenPart(trials, "fills");
  const weights = plan.weighted ? weighMembers(predictions, truth) : predictions.map(() => 1 / predictions.length);
  const predicted = Array.from(blend(predictions, weights));
  const neighbours = plan.neighbours ? await tryNeighbours(trials, weights, predicted, context) : undefined;
  const [{ precision: start, gaussian, mixtures, rowMean, lowRank }] = trials;
  const weightOf = (member: Member) => weights[membersOf(trials[0]).indexOf(member)];
  const tuning = {
    ridge,
    start,
    weights: {
      gaussian: weightOf(gaussian),
      rowMean: rowMean && weightOf(rowMean),
      lowRank: lowRank && weightOf(lowRank),
    },
    mixtures: mixtures
      .map((member) => ({ ...member.model, weight: weightOf(member) }))
      .filter(({ weight }) => weight > 0),
    neighbours,
    findings: judge(folds, predicted, context),
  };
  if (!wantsVariances) return { ...tuning, ...uncalibrated };

  // These folds decide nothing about the fills, which so are the same with and without standard errors.
  const wanted = { enough: CALIBRATION_CELLS - truth.length, most: 12, purpose: "calibration" };
  for (const fold of settings.errors && !neighbours ? await holdOut(matrix, context, wanted) : []) {
    await backend.scope(() => addTrial(fold, new GaussianFit(context, fold.matrix), 8));
    predicted.push(...blend(hiddenPart(trials.slice(-1), "fills"), weights));
  }
  return { ...tuning, ...calibrateOn(trials, weights, predicted, truth.length) };
}
