import erfc from "@stdlib/math-base-special-erfc";

export const density = (z: number): number => Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
export const below = (z: number): number => erfc(-z / Math.SQRT2) / 2;

/** Beyond this many deviations `below` underflows. */
export const REACH = 30;

/** The inverse of `below`, by Newton's steps on its logarithm, which is concave, so that they never overshoot twice. */
export function normalQuantile(share: number): number {
  if (share > 0.5) return -normalQuantile(1 - share);
  const target = Math.log(Math.max(share, 1e-190));
  let z = -Math.sqrt(-2 * target);
  for (let step = 0, move = 1; step < 20 && Math.abs(move) > 1e-9; step++) {
    const reached = below(z);
    z -= move = ((Math.log(reached) - target) * reached) / density(z);
  }
  return z;
}
