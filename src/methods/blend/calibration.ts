// Standard errors: the model's own deviations, corrected by how large the errors on hidden cells really were.
import { cholesky, crossProduct, solve, weightedSum } from "../../math/linear.ts";
import { clamp, dot, mean, quantile } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";

/** standard error = factor * (the model's deviation) ^ power * (the row's own spread) ^ spreadPower */
export interface Calibration {
  factor: number;
  power: number;
  spreadPower: number;
}

export const UNCALIBRATED: Calibration = { factor: 1, power: 1, spreadPower: 0 };
/** The model's own deviations count as much as this many hidden cells. */
const TRUST = 30;

/** For each gap, the deviation of its row's known cells. */
export function rowSpreads({ rows, stride, variables, values, gapStarts }: Matrix): Float32Array {
  const spreads = new Float32Array(gapStarts[rows]);
  for (let row = 0; row < rows; row++) {
    const known = variables - gapStarts[row + 1] + gapStarts[row];
    let total = 0;
    let squares = 0;
    for (let at = row * stride; at < row * stride + variables; at++) {
      total += values[at] || 0;
      squares += (values[at] || 0) ** 2;
    }
    // With under three cells there is no spread to speak of, and the columns' own stands in.
    spreads.fill(
      known < 3 ? 1 : Math.sqrt(Math.max(0, squares - total ** 2 / known) / (known - 1) + 1e-4),
      gapStarts[row],
      gapStarts[row + 1],
    );
  }
  return spreads;
}

export const standardError = ({ factor, power, spreadPower }: Calibration, variance: number, spread: number): number =>
  factor * variance ** (power / 2) * spread ** spreadPower;

/** A gamma regression of the errors' sizes finds the powers; the factor makes 1.96 standard errors cover 95% of them. */
export function calibrate(errors: number[], variances: ArrayLike<number>, spreads: number[]): Calibration {
  const inputs = errors.map((_, i) => [1, Math.log(variances[i]) / 2, Math.log(spreads[i])]);
  const ratios = errors.map((error, i) => Math.abs(error) / Math.sqrt(variances[i]) + 1e-9);
  const information = crossProduct(inputs, 3);
  for (const k of [1, 2]) information[k][k] += TRUST;
  const factor = cholesky(information);
  const tilts = [Math.log(mean(ratios)), 0, 0];
  for (let round = 0; round < 6; round++) {
    const scores = weightedSum(
      inputs,
      inputs.map((row, i) => Math.min(10, ratios[i] / Math.exp(dot(tilts, row))) - 1),
      3,
    );
    solve(
      factor,
      scores.map((score, k) => (k === 0 ? score : score - TRUST * tilts[k])),
    ).forEach((step, k) => (tilts[k] += step));
  }
  const shape = { factor: 1, power: clamp(1 + tilts[1], 0.3, 1.7), spreadPower: clamp(tilts[2], 0, 0.8) };
  const reach = quantile(
    errors.map((error, i) => Math.abs(error) / standardError(shape, variances[i], spreads[i])),
    0.95,
  );
  return { ...shape, factor: (errors.length * (reach / 1.96) + TRUST) / (errors.length + TRUST) };
}
