import type { Ensemble } from "../methods/gaussian/ensemble.ts";
import { strideFor } from "../matrix.ts";
import type { Fitted } from "../methods/index.ts";
import type { Scaling } from "../methods/method.ts";
import type { Updaters } from "../methods/regressor.ts";
import { range } from "../math/statistics.ts";
import type { Frame } from "../table/frame.ts";
import { modelledIn } from "../table/scaling.ts";
import type { FrameFit } from "./frame.ts";

/** EMMA's final regression of one variable on the others, in the table's units (their logs, under --log). */
export interface Updater {
  /** The column's name, or the row's number where rows are the variables. */
  name: string;
  /** Linear updaters: one coefficient for each updater's variable, 0 for its own. */
  intercept?: number;
  coefficients?: Float64Array;
  /** From a value for each updater's variable, in order; its own is ignored. */
  predict(values: ArrayLike<number>): number;
}

/** Returns a function that makes them when first asked, and that holds the model but none of the data. */
export function finalUpdaters(
  frame: Frame,
  { model, seen, scales, alongRows, order }: FrameFit,
): () => Updater[] | undefined {
  const names = alongRows
    ? order.map((row) => `row ${row + 1}`)
    : modelledIn(scales).map((j) => frame.features[j].name);
  const { scaling } = seen.context;
  let made: Updater[] | undefined;
  return () => (made ??= updatersOf(model, names, scaling));
}

function updatersOf(model: Fitted, names: string[], { centres, scales: spreads }: Scaling): Updater[] | undefined {
  const variables = centres.length;
  const stride = strideFor(variables);
  if (model.engine === "regressor") {
    return range(variables).map((j) => ({
      name: names[j],
      predict(values) {
        const inputs = range(variables).flatMap((k) => (k === j ? [] : (values[k] - centres[k]) / spreads[k]));
        return centres[j] + spreads[j] * ((model.parameters as Updaters).predictors[j]?.(inputs) ?? 0);
      },
    }));
  }
  if (model.engine !== "emma" && model.engine !== "denoise") return undefined;
  const { precision } = model.parameters as Ensemble;
  const means = centres.map((centre, j) => centre + spreads[j] * precision[(stride - 1) * stride + j]);
  return range(variables).map((j) => {
    const coefficients = spreads.map((spread, k) =>
      k === j ? 0 : (-precision[j * stride + k] / precision[j * stride + j]) * (spreads[j] / spread),
    );
    const linear = (values: ArrayLike<number>) =>
      coefficients.reduce((total, slope, k) => (k === j ? total : total + slope * values[k]), 0);
    const intercept = means[j] - linear(means);
    return { name: names[j], intercept, coefficients, predict: (values) => intercept + linear(values) };
  });
}
