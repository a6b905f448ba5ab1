// Squares and interactions that a column's regression needs. Trees find them too, but cannot carry them past the known rows.
import type { Host } from "../../backends/backend.ts";
import { dot, range, thin } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { predictColumn, type Problem, factorOf } from "./prediction.ts";

/** Products are sought among this many of the strongest predictors, in at most this many rows. */
const FACTORS = 10;
const MOST_ROWS = 2000;
const MOST_PRODUCTS = 8;
const ROWS_PER_TERM = 10;

/** The squared score statistic of a x b, which allows for uneven variances. */
function evidenceFor(a: number[], b: number[], residuals: number[]): number {
  const centre = dot(a, b) / a.length;
  let total = 0;
  let squares = 0;
  for (let i = 0; i < a.length; i++) {
    const score = (a[i] * b[i] - centre) * residuals[i];
    total += score;
    squares += score * score;
  }
  return total ** 2 / squares;
}

/** The pairs of variables whose product goes with the linear model's residuals better than the best of so many does by chance. */
export async function chooseProducts(host: Host, problem: Problem, state: Pick<Matrix, "values" | "stride">) {
  const { rows, known, predictors, targets, column } = problem;
  const room = Math.min(MOST_PRODUCTS, known / ROWS_PER_TERM - predictors.length);
  if (room < 1 || column.count > 1) return [];
  const { predictions } = await predictColumn(host, problem, state, false);
  const some = thin(known, MOST_ROWS);
  const residuals = some.map((i) => targets[i] - predictions[i]);
  const factors = predictors
    .slice(0, FACTORS)
    .map((variable) => some.map((i) => factorOf(state.values[rows[i] * state.stride + variable])));
  const candidates = factors.flatMap((own, a) =>
    range(a + 1).map((b) => ({
      pair: [predictors[a], predictors[b]] as const,
      evidence: evidenceFor(own, factors[b], residuals),
    })),
  );
  return candidates
    .filter(({ evidence }) => evidence > 2 * Math.log(candidates.length))
    .sort((a, b) => b.evidence - a.evidence)
    .slice(0, room)
    .map(({ pair }) => pair);
}
