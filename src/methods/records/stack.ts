// One column's prediction: a linear one, and two forests that see it, weighed by their errors on rows that they did not see.
import type { Host } from "../../backends/backend.ts";
import { simplexWeights } from "../../math/linear.ts";
import { dot } from "../../math/statistics.ts";
import { type Examples, type Growing, growForests } from "../../routines/forest.ts";

/** Trees cannot tell this many levels apart, and would need an output for each. */
const MOST_OUTPUTS = 32;
const FEWEST_KNOWN = 20;
/** A few rows' worth of error keeps a small table from staking all on one member. */
const CAUTION = 2;

/**
 * Two forests' predictions for all rows: of the targets `alone`, and of the `corrections` that the linear ones need.
 * `linear` has the outputs of all rows, and `targets` those of the known ones.
 */
export async function growBoth(
  host: Host,
  examples: Examples,
  targets: Float32Array,
  linear: Float32Array,
  growing: Growing,
) {
  const { known, outputs } = examples;
  if (outputs > MOST_OUTPUTS || known < FEWEST_KNOWN) return undefined;
  const residuals = targets.map((target, i) => target - linear[i]);
  const { predictions, donors } = await growForests(host, examples, [targets, residuals], growing);
  const [alone, corrections] = predictions;
  const errors = [
    residuals,
    targets.map((target, i) => target - alone[i]),
    residuals.map((residual, i) => residual - corrections[i]),
  ];
  return { alone, corrections, donors, errors: errors.map((a) => Float64Array.from(errors, (b) => dot(a, b))) };
}

export async function stack(...given: Parameters<typeof growBoth>): Promise<Float32Array> {
  const [, { known }, , linear] = given;
  const grown = await growBoth(...given);
  if (!grown) return linear;
  const { alone, corrections, errors } = grown;
  errors.forEach((row, k) => (row[k] *= 1 + CAUTION / known));
  const [, share, corrected] = simplexWeights(errors);
  return linear.map((value, i) => (1 - share) * value + share * alone[i] + corrected * corrections[i]);
}
