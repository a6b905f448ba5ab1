// How an ensemble is learned: tune it with some known cells hidden, then finish it on all of them.
import { clamp } from "../../math/statistics.ts";
import { type Matrix, selectRows } from "../../matrix.ts";
import { Random } from "../../random.ts";
import { holdOut, truthOf } from "../holdout.ts";
import { type Context, type Findings, type Fit, iterate } from "../method.ts";
import type { Ensemble } from "./ensemble.ts";
import { GaussianFit, stepFlops } from "./fit.ts";
import { CurveFit } from "./limit.ts";
import { fitMixtures } from "./mixtures.ts";
import { fitLowRank } from "./trial.ts";
import { type Plan, tune } from "./tune.ts";

/** Past this work per EM step, a random sample of the rows is fitted, though never under this many per variable. */
const FIT_FLOPS = 4e9;
const ROWS_PER_VARIABLE = 25;
const MOST_ROWS = 100_000;
/** The detection curve counts from this slope, per deviation of the values, and this likelihood ratio statistic. */
const LEAST_SLOPE = 0.35;
const LEAST_EVIDENCE = 40;

async function sampleRows(matrix: Matrix, context: Context, choices: string[]): Promise<Matrix> {
  const affordable = Math.min(MOST_ROWS, (matrix.rows * FIT_FLOPS) / stepFlops(matrix));
  const count = Math.floor(Math.max(affordable, ROWS_PER_VARIABLE * matrix.variables));
  if (count > 0.8 * matrix.rows) return matrix;
  choices.push(`The model was fitted on a random ${count} of the ${matrix.rows} rows, and fills all of them.`);
  return selectRows(
    context.backend.host,
    matrix,
    new Random(context.settings.seed, "rows").sample(matrix.rows, count).sort(),
  );
}

/** Hiding cells at random cannot judge a detection limit, so it is decided on the evidence for the curve's slope. */
async function findLimit(fit: GaussianFit, ridge: number, plan: Plan, context: Context, choices: string[]) {
  if (plan.limit === "off" || fit.matrix.gapColumns.length === 0) return undefined;
  const curveFit = new CurveFit(fit.matrix, context.scaling);
  const { fills, variances } = await fit.expectWithVariances();
  fit.maximise(ridge);
  curveFit.update(fills, variances, 2);
  if (curveFit.slope > LEAST_SLOPE / 3) curveFit.update(fills, variances, 4);
  const found = curveFit.slope > LEAST_SLOPE && curveFit.evidence > LEAST_EVIDENCE;
  const figures = `slope ${curveFit.slope.toFixed(2)} per deviation, likelihood ratio statistic ${Math.max(0, curveFit.evidence).toFixed(0)}`;
  if (found)
    choices.push(`Gaps are much likelier among low values (${figures}), so fills allow for a detection limit.`);
  else if (plan.limit === "auto")
    choices.push(`No detection limit: gaps are not clearly likelier among low values (${figures}).`);
  return found || plan.limit === "on" ? curveFit : undefined;
}

export async function learnEnsemble(whole: Matrix, plan: Plan, context: Context): Promise<Fit<Ensemble>> {
  const { backend, settings } = context;
  const choices: string[] = [];
  const matrix = await sampleRows(whole, context, choices);
  const folds = await holdOut(matrix, context);
  const neighbours = plan.neighbours && matrix === whole;
  const tuning = await backend.scope(() => tune(matrix, folds, { ...plan, neighbours }, context));
  const { ridge, weights, calibration } = tuning;

  return backend.scope(async () => {
    const fit = new GaussianFit(context, matrix, { start: tuning.start });
    const limit = await findLimit(fit, ridge, plan, context, choices);
    const cap = clamp(Math.floor(2e10 / stepFlops(matrix)), 20, 200);
    const progress = await iterate(
      context,
      "fitting",
      cap,
      async () => {
        if (limit) await fit.stepUnderLimit(ridge, (fills, variances) => limit.update(fills, variances, 1));
        else fit.step(ridge);
        return fit.moved();
      },
      limit ? 5e-3 : 2e-3,
    );
    const mixtures = await fitMixtures(context, fit, [...tuning.mixtures.entries()], "refining mixtures");
    const model: Ensemble = {
      precision: await backend.read(fit.precision),
      weight: weights.gaussian,
      rowWeight: weights.rowMean,
      lowRank: weights.lowRank ? { ...(await fitLowRank(matrix, context)).model, weight: weights.lowRank } : undefined,
      neighbours: tuning.neighbours && { ...tuning.neighbours, matrix },
      forDraws: settings.draws ? { ridge, widening: tuning.widening } : undefined,
      mixtures: mixtures.map((mixture, i) => ({ ...mixture, weight: tuning.mixtures[i].weight })),
      curve: limit?.curve,
      calibration,
    };
    const shares: Record<string, number> = { em: model.weight };
    for (const { components, weight } of model.mixtures) shares[`mixture of ${components}`] = weight;
    if (model.rowWeight) shares["row means"] = model.rowWeight;
    if (model.lowRank) shares.svd = model.lowRank.weight;
    const blended = Object.entries(shares).flatMap(([name, share]) =>
      share > 0 ? `${Math.round(100 * share)}% ${name}` : [],
    );
    if (folds.length > 0)
      choices.push(`On ${truthOf(folds).length} hidden cells: ridge ${ridge}; ${blended.join(", ")}.`);
    if (model.neighbours)
      choices.push("Fills also borrow the residuals of look-alike rows, which helped on the hidden cells.");
    const findings: Findings = {
      ...progress,
      ...tuning.findings,
      ridge,
      weights: shares,
      detectionLimit: limit !== undefined,
      choices,
    };
    if (limit) {
      findings.expectedError = null;
      findings.expectedErrorNote =
        "the gaps lie mostly below a detection limit, where no known cell can stand in for them";
    }
    return { model, findings };
  });
}
