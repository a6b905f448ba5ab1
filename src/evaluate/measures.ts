import { deviation, distance, mean } from "../math/statistics.ts";

export interface Measures {
  /** RMSE over the deviation of the true values: column means score about 1. */
  nrmse: number;
  /** The mean error, in the same unit. */
  bias: number;
  /** Willmott's index of agreement, from 0 to 1. */
  agreement: number;
}

export function measure(truth: number[], fills: number[]): Measures {
  const [centre, spread, error] = [mean(truth), deviation(truth), distance(fills, truth)];
  const potential = mean(truth.map((value, i) => (Math.abs(fills[i] - centre) + Math.abs(value - centre)) ** 2));
  return { nrmse: error / spread, bias: (mean(fills) - centre) / spread, agreement: 1 - error ** 2 / potential };
}
