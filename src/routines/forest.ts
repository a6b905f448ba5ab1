import type { Host } from "../backends/backend.ts";
import { range } from "../math/statistics.ts";

/** Rows of `width` inputs, a multiple of 8 up to MOST_INPUTS. The first `known` have `outputs` targets each. */
export interface Examples {
  inputs: Float32Array;
  width: number;
  rows: number;
  known: number;
  outputs: number;
}

export const MOST_INPUTS = 1024;

export interface Growing {
  /** For each forest. */
  trees: number;
  leaf: number;
  /** The most rows that one tree learns from. */
  mostBag: number;
  seed: number;
}

/** A tree sees this share of the known rows, and the rest judge it. */
const BAG_SHARE = 0.7;
/** Each forest grows in this many parts, which threads share. It is fixed, so that their number changes no sum. */
const PARTS = 2;

/**
 * Grows a forest for each of `targets`. It predicts every row from the trees that did not see it, and 0 if all did.
 * `donors` has, for each row without a target, a known row from its leaf in the first forest.
 */
export function growForests(
  host: Host,
  examples: Examples,
  targets: Float32Array[],
  { trees, leaf, mostBag, seed }: Growing,
) {
  const { rows, known, outputs } = examples;
  const [kinds, groups] = [targets.length, PARTS * targets.length];
  return host.scope(async () => {
    const allTargets = host.allocate(kinds * known * outputs);
    targets.forEach((own, kind) => host.write(allTargets, own, kind * own.length));
    const [totals, donors] = [host.allocate(groups * rows * (outputs + 1)), host.allocate(groups * rows)];
    const bag = Math.min(mostBag, Math.ceil(BAG_SHARE * known));
    const shape = { ...examples, kinds, groups, trees: Math.ceil(trees / PARTS), bag, leaf, seed };
    host.run("forest", { ...shape, inputs: host.lend(examples.inputs), targets: allTargets, totals, donors });
    const sums = await host.read(totals);
    const predictions = range(kinds).map((kind) => {
      const means = new Float32Array(rows * outputs);
      for (let row = 0; row < rows; row++) {
        let count = 0;
        for (let group = kind; group < groups; group += kinds) {
          const at = (group * rows + row) * (outputs + 1);
          for (let k = 0; k < outputs; k++) means[row * outputs + k] += sums[at + k];
          count += sums[at + outputs];
        }
        for (let k = 0; k < outputs; k++) means[row * outputs + k] /= count || 1;
      }
      return means;
    });
    return { predictions, donors: await host.readIndices(donors, rows) };
  });
}
