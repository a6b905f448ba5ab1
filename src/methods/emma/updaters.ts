// The final regressions, in the table's units.
import { range } from "../../math/statistics.ts";
import { strideFor } from "../../matrix.ts";
import type { Blend } from "../blend/model.ts";
import type { Scaling, Updater } from "../method.ts";
import type { Regressors } from "./regressor.ts";

export function regressorUpdaters(
  { predictors }: Regressors,
  names: string[],
  { centres, scales }: Scaling,
): Updater[] {
  return names.map((name, j) => ({
    name,
    predict(values) {
      const inputs = range(names.length).flatMap((k) => (k === j ? [] : (values[k] - centres[k]) / scales[k]));
      return centres[j] + scales[j] * (predictors[j]?.(inputs) ?? 0);
    },
  }));
}

export function linearUpdaters({ precision }: Blend, names: string[], { centres, scales }: Scaling): Updater[] {
  const stride = strideFor(names.length);
  const means = centres.map((centre, j) => centre + scales[j] * precision[(stride - 1) * stride + j]);
  return names.map((name, j) => {
    const coefficients = scales.map((scale, k) =>
      k === j ? 0 : (-precision[j * stride + k] / precision[j * stride + j]) * (scales[j] / scale),
    );
    const linear = (values: ArrayLike<number>) =>
      coefficients.reduce((total, slope, k) => (k === j ? total : total + slope * values[k]), 0);
    const intercept = means[j] - linear(means);
    return { name, intercept, coefficients, predict: (values) => intercept + linear(values) };
  });
}
