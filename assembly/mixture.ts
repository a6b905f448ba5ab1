// A row among its Student-t components. A pair's state is (distance, log determinant, share, weight).
import { gapStarts } from "./block";
import { FAR, real, setReal, word } from "./memory";

export function weigh(
  from: i32, to: i32, _: usize, rows: i32, stride: i32, variables: i32, slots: i32, freedom: f32, sharpness: f32,
  block: usize, choices: usize, gaussians: usize, logDeterminants: usize, states: usize,
): void {
  const starts = gapStarts(block);
  for (let row = from; row < to; row++) {
    const degrees = freedom + <f32>(variables - word(starts, row + 1) + word(starts, row));
    const first = row * slots, end = first + slots;
    let best = -FAR, total: f32 = 0;
    for (let pair = first; pair < end; pair++) {
      const component = word(choices, pair), distance = real(states, 4 * pair);
      let likelihood = -FAR;
      if (distance < FAR) {
        const size = real(gaussians, (component + 1) * stride * stride - 1);
        const logDeterminant = real(logDeterminants, component) + real(states, 4 * pair + 1);
        likelihood = sharpness * (Mathf.log(size + <f32>1e-3) - 0.5 * (logDeterminant + degrees * Mathf.log(1 + distance / freedom)));
      }
      setReal(states, 4 * pair + 2, likelihood);
      best = max(best, likelihood);
    }
    for (let pair = first; pair < end; pair++) {
      const share = Mathf.exp(max(real(states, 4 * pair + 2) - best, -60));
      setReal(states, 4 * pair + 2, share);
      total += share;
    }
    for (let pair = first; pair < end; pair++) {
      const share = real(states, 4 * pair + 2) / total;
      setReal(states, 4 * pair + 2, share);
      setReal(states, 4 * pair + 3, share < <f32>0.01 ? 0 : share * degrees / (freedom + real(states, 4 * pair)));
    }
  }
}

export function mix(
  from: i32, to: i32, _: usize, rows: i32, stride: i32, variables: i32, gaps: i32, slots: i32, withVariances: i32, freedom: f32,
  block: usize, states: usize, fills: usize, variances: usize,
): void {
  const starts = gapStarts(block);
  for (let row = from; row < to; row++) {
    const first = word(starts, row), end = word(starts, row + 1), degrees = freedom + <f32>(variables - end + first - 2);
    for (let gap = first; gap < end; gap++) {
      let mean: f32 = 0, variance: f32 = 0;
      for (let slot = 0; slot < slots; slot++) mean += real(states, 4 * (row * slots + slot) + 2) * real(fills, slot * gaps + gap);
      for (let slot = 0; withVariances && slot < slots; slot++) {
        const state = 4 * (row * slots + slot), apart = real(fills, slot * gaps + gap) - mean;
        variance += real(states, state + 2) * ((freedom + real(states, state)) / degrees * real(variances, slot * gaps + gap) + apart * apart);
      }
      setReal(fills, gap, mean);
      if (withVariances) setReal(variances, gap, variance);
    }
  }
}
