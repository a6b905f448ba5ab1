import { mean, range } from "../../math/statistics.ts";
import type { Regressor } from "./options.ts";

/** One split on one input: the one that leaves the least squared error. */
export const stump: Regressor = (inputs, targets) => {
  const count = targets.length;
  const centre = mean(targets);
  let best = { gain: 0, input: -1, threshold: 0, below: centre, above: centre };
  for (let input = 0; input < inputs[0].length; input++) {
    const values = Float64Array.from(inputs, (row) => row[input]);
    const order = Uint32Array.from(range(count)).sort((a, b) => values[a] - values[b]);
    for (let size = 1, total = 0; size < count; size++) {
      total += targets[order[size - 1]] - centre;
      const gain = total ** 2 / size + total ** 2 / (count - size);
      if (gain <= best.gain || values[order[size - 1]] === values[order[size]]) continue;
      const threshold = (values[order[size - 1]] + values[order[size]]) / 2;
      best = { gain, input, threshold, below: centre + total / size, above: centre - total / (count - size) };
    }
  }
  return (row) => (row[best.input] < best.threshold ? best.below : best.above);
};
