// A random intercept for each cluster, from what the prediction leaves in its known rows.
import { dot, sum } from "../../math/statistics.ts";
import type { Random } from "../../random.ts";
import type { Matching } from "./donors.ts";

/**
 * Adds each row's cluster effect to `predictions`: a known row's from the others in its cluster, and with `random` the
 * rest's drawn from its posterior.
 */
export function addClusterEffects(
  { rows, known, outputs, predictions, targets }: Matching,
  clusters: number[],
  random?: Random,
): void {
  const count = clusters.reduce((most, cluster) => Math.max(most, cluster + 1), 0);
  for (let k = 0; k < outputs; k++) {
    const residualOf = (row: number) => targets[row * outputs + k] - predictions[row * outputs + k];
    const [sizes, totals, squares] = [new Float64Array(count), new Float64Array(count), new Float64Array(count)];
    for (let row = 0; row < known; row++) {
      sizes[clusters[row]]++;
      totals[clusters[row]] += residualOf(row);
      squares[clusters[row]] += residualOf(row) ** 2;
    }
    // The mean product of two rows' residuals in one cluster is the variance between clusters.
    const between = (dot(totals, totals) - sum(squares)) / (dot(sizes, sizes) - sum(sizes));
    if (!(between > 0)) continue;
    const within = Math.max(1e-3 * between, sum(squares) / sum(sizes) - between);
    const prior = within / between;
    const effects = totals.map(
      (total, c) => total / (sizes[c] + prior) + (random?.normal() ?? 0) * Math.sqrt(within / (sizes[c] + prior)),
    );
    for (let row = 0; row < rows; row++) {
      const c = clusters[row];
      predictions[row * outputs + k] +=
        row < known ? (totals[c] - residualOf(row)) / (sizes[c] - 1 + prior) : effects[c];
    }
  }
}
