import type { Matrix } from "../matrix.ts";
import type { Settings } from "../options.ts";
import { columnMeans, downshift } from "./baselines.ts";
import { denoise, emma } from "./emma.ts";
import { blended, em, mixture } from "./ensembles.ts";
import { stepFlops } from "./gaussian/fit.ts";
import { atHidden, errorsByVariable, holdOut, judge } from "./holdout.ts";
import { type Context, type Fit, type Method, MOST_VARIABLES, type Prediction } from "./method.ts";
import { svd } from "./svd.ts";

/** The less used methods load when they are asked for. */
const engines = {
  auto: async () => blended,
  em: async () => em,
  mixture: async () => mixture,
  emma: async () => emma,
  denoise: async () => ({ ...emma, fit: denoise }),
  regressor: async () => (await import("./regressor.ts")).emmaWithRegressor,
  cuckoo: async () => (await import("./cuckoo/index.ts")).cuckoo,
  svd: async () => svd,
  knn: async () => (await import("./neighbours/knn.ts")).knn,
  lls: async () => (await import("./neighbours/lls.ts")).lls,
  mean: async () => columnMeans,
  downshift: async () => downshift,
};

export type EngineName = keyof typeof engines;

/** A fitted method. One that has no standard errors of its own gets one for each variable, from hidden cells. */
export interface Fitted {
  engine: EngineName;
  parameters: unknown;
  errors?: Float32Array;
}

const load = (engine: EngineName) => engines[engine]() as Promise<Method<unknown>>;

/** Past this work for one EM step, `auto` takes the low-rank model. */
const GAUSSIAN_FLOPS = 2e11;

export function engineFor({ method, updater, etaKnown, draws }: Settings, matrix: Matrix): EngineName {
  if (method === "locf") return "mean";
  if (method === "emma" && updater && updater !== "linear") return "regressor";
  if (method === "emma" && etaKnown) return "denoise";
  if (method !== "auto" || draws) return method;
  const fitted = Math.min(1, (25 * matrix.variables) / matrix.rows);
  return matrix.variables > MOST_VARIABLES || fitted * stepFlops(matrix) > GAUSSIAN_FLOPS ? "svd" : method;
}

export async function fitMatrix(matrix: Matrix, context: Context): Promise<Fit<Fitted>> {
  const { settings } = context;
  const engine = engineFor(settings, matrix);
  const method = await load(engine);
  const fit = await method.fit(matrix, context);
  const model: Fitted = { engine, parameters: fit.model };
  const standsIn = settings.method === "auto" && engine !== "auto";
  if (standsIn)
    (fit.findings.choices ??= []).push(
      `With ${matrix.variables} variables a full covariance is too large, so a low-rank model was fitted.`,
    );
  if (/^(auto|em|mixture)$/.test(engine) || !(settings.errors || context.saving || standsIn)) return { ...fit, model };

  const quiet = { ...context, warn() {}, settings: { ...settings, etaKnown: 0 } };
  const tried = engine === "denoise" ? emma : method;
  const folds = await holdOut(matrix, context);
  const fills = [];
  for (const fold of folds) {
    const trial = await (tried as Method<unknown>).fit(fold.matrix, quiet);
    fills.push((trial.prediction ?? (await method.fill(trial.model, fold.matrix, quiet))).fills);
  }
  const predicted = atHidden(folds, fills);
  model.errors = errorsByVariable(folds, predicted, matrix.variables);
  const findings = settings.method === "locf" ? fit.findings : { ...fit.findings, ...judge(folds, predicted, context) };
  return { ...fit, model, findings };
}

/** `made` is the prediction that fitting has already made for this matrix, if any. */
export async function fillMatrix(
  model: Fitted,
  matrix: Matrix,
  context: Context,
  made?: Prediction,
): Promise<Prediction> {
  if (matrix.gapColumns.length === 0 && !made) return { fills: new Float32Array(0), errors: new Float32Array(0) };
  const prediction = made ?? (await (await load(model.engine)).fill(model.parameters, matrix, context));
  const { errors } = model;
  if (!errors || !context.settings.errors) return prediction;
  return { ...prediction, errors: Float32Array.from(matrix.gapColumns, (column) => errors[column]) };
}

export async function drawMatrix(model: Fitted, fitted: Matrix, matrix: Matrix, count: number, context: Context) {
  return (await load(model.engine)).draw!(model.parameters, fitted, matrix, count, context);
}
