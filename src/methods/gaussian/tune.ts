// Everything about an ensemble that hidden cells decide.
import { simplexWeights } from "../../math/linear.ts";
import { clamp, dot, mean, quantile, sum } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { atHidden, type Fold, judge, truthOf } from "../holdout.ts";
import type { Context, Findings } from "../method.ts";
import { blend, type Calibration, type Member, predictMembers, rowMeanMember } from "./ensemble.ts";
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

/** Makes 1.96 standard errors cover 95% of the hidden cells, at small and large variances alike. */
function calibrate(errors: number[], variances: Float32Array): Calibration {
  const logs = Array.from(variances, (variance) => Math.log(variance) / 2);
  const reach = (power: number, keep: (log: number) => boolean) =>
    quantile(
      errors.flatMap((error, i) => (keep(logs[i]) ? Math.abs(error) / Math.exp(power * logs[i]) : [])),
      0.95,
    );
  let power = 1;
  const [low, high] = [quantile(logs, 1 / 3), quantile(logs, 2 / 3)];
  if (errors.length >= 1000 && high > low) {
    const apart = mean(logs.filter((log) => log >= high)) - mean(logs.filter((log) => log <= low));
    const tilt = Math.log(reach(1, (log) => log >= high) / reach(1, (log) => log <= low)) / apart;
    power = clamp(1 + (tilt || 0), 0.5, 1.5);
  }
  // With few hidden cells the model's own variances are trusted in part.
  const trust = errors.length / (errors.length + 30);
  return { power, factor: trust * (reach(power, () => true) / 1.96) + 1 - trust };
}

export interface Tuning {
  ridge: number;
  /** The Gaussian's, each mixture's, and perhaps the row mean's. */
  weights: number[];
  neighbourWeight?: number;
  start?: Float32Array;
  starts: (number | Mixture)[];
  calibration: Calibration;
  findings: Partial<Findings>;
}

export async function tune(folds: Fold[], sizes: number[], plan: Plan, context: Context): Promise<Tuning> {
  const { backend, settings } = context;
  const wantsVariances = Boolean(settings.errors || settings.draws || context.saving);
  const fits = folds.map((fold) => new GaussianFit(context, fold.matrix));
  const ridge = settings.ridge ?? (await chooseRidge(context, folds, fits));
  const models = [];
  const members: Member[][] = [];
  for (const fit of fits) {
    for (let step = 0; step < (settings.ridge ? 6 : 2); step++) fit.step(ridge);
    const mixtures = await fitMixtures(context, fit, sizes, "fitting mixtures");
    models.push({ precision: await backend.read(fit.precision), mixtures });
    members.push(await predictMembers(backend, models.at(-1)!, fit.matrix, wantsVariances));
    if (plan.weighted && context.oneUnit) members.at(-1)!.push(rowMeanMember(fit.matrix, members.at(-1)![0]));
  }
  const hidden = (part: keyof Member) =>
    members[0].map((_, k) =>
      atHidden(
        folds,
        members.map((each) => each[k][part]!),
      ),
    );
  const truth = truthOf(folds);
  const predictions = hidden("fills");
  const weights = plan.weighted ? weighMembers(predictions, truth) : predictions.map(() => 1 / predictions.length);
  const predicted = Array.from(blend(predictions, weights));
  let neighbourWeight = 0;
  if (plan.neighbours) {
    const shifts = [];
    for (const [i, { matrix }] of folds.entries()) {
      shifts.push(
        await neighbourResiduals(
          backend,
          matrix,
          models[i].precision,
          blend(
            members[i].map((member) => member.fills),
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
  const errors = predicted.map((value, i) => value - truth[i]);
  const calibration = wantsVariances ? calibrate(errors, blend(hidden("variances"), weights)) : { factor: 1, power: 1 };
  const { precision: start, mixtures: starts } = models[0];
  return { ridge, weights, neighbourWeight, start, starts, calibration, findings: judge(folds, predicted, context) };
}
