// The prediction that a column's donors are matched on.
import type { Host } from "../../backends/backend.ts";
import { clamp, roundUp } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import type { Random } from "../../random.ts";
import type { RecordColumn } from "../method.ts";
import { gatherInputs, outputsOf } from "./columns.ts";
import { regress } from "./regression.ts";
import { growBoth } from "./stack.ts";

const GROWING = { trees: 12, leaf: 4, mostBag: 2000 };

/** In deviations. An outlier's square would decide its row's draw alone. */
const LARGEST_FACTOR = 3.5;

export const factorOf = (value: number): number => clamp(value, -LARGEST_FACTOR, LARGEST_FACTOR);

export interface Problem {
  column: RecordColumn;
  /** The `known` rows that have the column and are fitted, then those that lack it. */
  rows: number[];
  known: number;
  /** The strongest first. */
  predictors: number[];
  products: (readonly [number, number])[];
  targets: Float32Array;
}

export interface Predicted {
  predictions: Float32Array;
  /** Fitted residuals are too small by this. */
  widening: number;
  /** A known row from each unknown row's leaf, and the share of the linear model's error that trees alone end. */
  leaves?: { donors: Uint32Array; share: number };
}

/**
 * A linear regression, which with `wooded` has forests' predictions among its inputs. Averaged with it, they would
 * shrink every effect; as inputs they add curves and interactions, and the linear effects stay whole.
 */
export function predictColumn(
  host: Host,
  { column, rows: order, known, predictors, products, targets }: Problem,
  state: Pick<Matrix, "values" | "stride">,
  wooded: boolean,
  random?: Random,
): Promise<Predicted> {
  const [rows, outputs, plain] = [order.length, outputsOf(column), predictors.length + products.length];
  const width = roundUp(plain + (wooded ? 3 : 1) * outputs + 1, 8);
  const freedom = (inputs: number) => known / Math.max(1, known - inputs - 1);
  return host.scope(async () => {
    const examples = { inputs: (await host.place(rows * width)).fill(0), width, rows, known, outputs };
    const put = (place: number, values: Float32Array) => {
      for (let at = plain + place * outputs, i = 0; i < values.length; at += width)
        for (let k = 0; k < outputs; k++) examples.inputs[at + k] = values[i++];
    };
    gatherInputs(examples, 0, state, order, predictors);
    products.forEach(([a, b], k) => {
      const { values, stride } = state;
      for (let i = 0, at = predictors.length + k; i < rows; i++, at += width)
        examples.inputs[at] = factorOf(values[order[i] * stride + a]) * factorOf(values[order[i] * stride + b]);
    });
    for (let row = 1; row <= rows; row++) examples.inputs[row * width - 1] = 1;
    put(0, targets);
    const linear = await regress(host, examples, plain, wooded ? undefined : random);
    if (!wooded) return { predictions: linear, widening: Math.sqrt(freedom(plain)) };

    // Trees must see a known row's prediction as it would be without that row.
    const leftOut = linear.slice();
    const stretch = freedom(plain);
    for (let i = 0; i < targets.length; i++) leftOut[i] = targets[i] - stretch * (targets[i] - linear[i]);
    put(0, leftOut);
    const grown = await growBoth(host, examples, targets, leftOut, { ...GROWING, seed: random?.bits() ?? 0 });
    const extras = grown && known > 2 * (plain + 2 * outputs) ? [grown.alone, grown.corrections] : [];
    [...extras, targets].forEach((values, place) => put(place, values));
    const inputs = plain + extras.length * outputs;
    return {
      predictions: await regress(host, examples, inputs, random),
      widening: Math.sqrt(freedom(inputs)),
      leaves: grown && { donors: grown.donors, share: 1 - grown.errors[1][1] / grown.errors[0][0] },
    };
  });
}
