// What is done alike around every method: a stand-in, an error from hidden cells, and fills under known limits.
import type { Matrix } from "../matrix.ts";
import { keepUnderCeilings } from "./ceilings.ts";
import { atHidden, errorsByVariable, holdOut, judge } from "./holdout.ts";
import type { Context, Findings, Fit, Prediction } from "./method.ts";
import { type MethodName, methodNamed } from "./registry.ts";

type AnyContext = Context<Record<string, unknown>>;

/** A fitted method. One that has no standard errors of its own gets one for each variable, from hidden cells. */
export interface Fitted {
  /** The method that was asked for, or its stand-in. */
  engine: MethodName;
  parameters: unknown;
  errors?: Float32Array;
}

/** For a matrix that needs no model. */
export const UNFITTED: Fit<Fitted> = {
  model: { engine: "mean", parameters: {} },
  findings: { iterations: 0, converged: true },
};

export function describeFitted({ engine, parameters }: Fitted, { chains }: Findings): string {
  const model = methodNamed(engine).sentence(parameters);
  return chains ? `chained equations with predictive mean matching, started from ${model}` : model;
}

export async function fitMatrix(name: MethodName, matrix: Matrix, context: AnyContext): Promise<Fit<Fitted>> {
  const standIn = methodNamed(name).standIn?.(matrix, context);
  const engine = (standIn?.name ?? name) as MethodName;
  const method = methodNamed(engine);
  const fit = await method.fit(matrix, context);
  const model: Fitted = { engine, parameters: fit.model };
  if (standIn) (fit.findings.choices ??= []).push(standIn.why);
  if (method.judgesItself || !(context.wanted.errors || context.wanted.saving || standIn)) return { ...fit, model };

  const folds = await holdOut(matrix, context);
  const fills = [];
  for (const fold of folds) {
    const refit = await method.fit(fold.matrix, context);
    fills.push((refit.prediction ?? (await method.fill(refit.model, fold.matrix, context))).fills);
  }
  const predicted = atHidden(folds, fills);
  model.errors = errorsByVariable(folds, predicted, matrix.variables);
  const findings = method.amend ? fit.findings : { ...fit.findings, ...judge(folds, predicted, context) };
  return { ...fit, model, findings };
}

/** `made` is the prediction that fitting has already made for this matrix, if any. */
export async function fillMatrix(
  { engine, parameters, errors }: Fitted,
  matrix: Matrix,
  context: AnyContext,
  made?: Prediction,
): Promise<Prediction> {
  if (matrix.gapColumns.length === 0 && !made) return { fills: new Float32Array(0), errors: new Float32Array(0) };
  const prediction = made ?? (await methodNamed(engine).fill(parameters, matrix, context));
  if (!prediction.everyCell) keepUnderCeilings(matrix, prediction.fills);
  if (!errors || !context.wanted.errors) return prediction;
  return { ...prediction, errors: Float32Array.from(matrix.gapColumns, (column) => errors[column]) };
}

export async function drawMatrix(model: Fitted, fitted: Matrix, matrix: Matrix, count: number, context: AnyContext) {
  const draws = await methodNamed(model.engine).draw!(model.parameters, fitted, matrix, count, context);
  for (const { fills } of draws) keepUnderCeilings(matrix, fills);
  return draws;
}
