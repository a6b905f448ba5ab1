// How a blend is learned: tune it with some known cells hidden, then finish it on all of them.
import { clamp } from "../../math/statistics.ts";
import { type Matrix, selectRows } from "../../matrix.ts";
import { Random } from "../../random.ts";
import { withCommas } from "../../wording.ts";
import { holdOut } from "../holdout.ts";
import { type Context, type Findings, type Fit, iterate } from "../method.ts";
import { CurveFit } from "./curve.ts";
import { GaussianFit, stepFlops } from "./gaussian.ts";
import { learnerOf } from "./learners/index.ts";
import type { BlendOptions } from "./learners/learner.ts";
import { type Blend, byKind, type Member, parametersOf } from "./model.ts";
import { type Recipe, tune } from "./tune.ts";

/** Past this work per EM step, a random sample of the rows is fitted, though never under this many per variable. */
const FIT_FLOPS = 4e9;
export const ROWS_PER_VARIABLE = 25;
const MOST_ROWS = 100_000;

async function sampleRows(matrix: Matrix, context: Context, choices: string[]): Promise<Matrix> {
  const affordable = Math.min(MOST_ROWS, (matrix.rows * FIT_FLOPS) / stepFlops(matrix));
  const count = Math.floor(Math.max(affordable, ROWS_PER_VARIABLE * matrix.variables));
  if (count > 0.8 * matrix.rows) return matrix;
  choices.push(
    `The model was fitted on a random ${withCommas(count)} of the ${withCommas(matrix.rows)} rows, and fills all of them.`,
  );
  return selectRows(context.backend.host, matrix, new Random(context.seed, "rows").sample(matrix.rows, count).sort());
}

async function startCurve(fit: GaussianFit, ridge: number, context: Context): Promise<CurveFit | undefined> {
  if (!context.detectionCurve || fit.matrix.gapColumns.length === 0) return undefined;
  const curveFit = new CurveFit(fit.matrix, context.scaling);
  const { fills, variances } = await fit.expectWithVariances();
  fit.maximise(ridge);
  curveFit.update(fills, variances, 6);
  return curveFit;
}

export async function learnBlend(whole: Matrix, recipe: Recipe, context: Context<BlendOptions>): Promise<Fit<Blend>> {
  const { backend, wanted } = context;
  const choices: string[] = [];
  const matrix = await sampleRows(whole, context, choices);
  const folds = await holdOut(matrix, context);
  const neighbours = recipe.neighbours && matrix === whole;
  const tuning = await backend.scope(() => tune(matrix, folds, { ...recipe, neighbours }, context));
  const { ridge, calibration } = tuning;

  return backend.scope(async () => {
    const fit = new GaussianFit(context, matrix, { start: tuning.start });
    const curveFit = await startCurve(fit, ridge, context);
    const cap = clamp(Math.floor(2e10 / stepFlops(matrix)), 20, 200);
    const step = async () => {
      await fit.stepUnderLimits(ridge, curveFit && ((fills, variances) => curveFit.update(fills, variances, 1)));
      return fit.moved();
    };
    const progress = await iterate(context, "fitting", cap, step, curveFit ? 5e-3 : 2e-3);
    const members: Member[] = [];
    for (const [kind, tuned] of byKind(tuning.members)) {
      const finished = await learnerOf(kind).refit(parametersOf(tuned), fit, context);
      members.push(...tuned.map((member, i) => ({ ...member, parameters: finished[i] })));
    }
    const model: Blend = {
      precision: await backend.read(fit.precision),
      members,
      neighbours: tuning.neighbours && { ...tuning.neighbours, matrix },
      forDraws: wanted.draws ? { ridge, widening: tuning.widening } : undefined,
      curve: curveFit?.curve,
      calibration,
    };
    const findings: Findings = {
      ...progress,
      ...tuning.findings,
      ridge,
      weights: Object.fromEntries(
        members.map(({ kind, weight, parameters }) => [learnerOf(kind).label(parameters), weight]),
      ),
      detectionLimit: Boolean(curveFit || matrix.ceilings),
      choices,
    };
    return { model, findings };
  });
}
