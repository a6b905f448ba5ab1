// Squares and interactions that a column's regression needs. Trees find them too, but cannot carry them past the known rows.
import type { Host } from "../../backends/backend.ts";
import { dot, mean, range, thin } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { predictColumn, type Problem, productOf } from "./prediction.ts";

/** Products are sought among this many of the strongest predictors, in at most this many rows. */
const FACTORS = 10;
const MOST_ROWS = 2000;
const MOST_PRODUCTS = 8;
const ROWS_PER_TERM = 10;

/** The pairs of variables whose product goes with the linear model's residuals better than the best of so many does by chance. */
export async function chooseProducts(host: Host, problem: Problem, state: Pick<Matrix, "values" | "stride">) {
  const { rows, known, predictors, targets, column } = problem;
  const room = Math.min(MOST_PRODUCTS, known / ROWS_PER_TERM - predictors.length);
  if (room < 1 || column.count > 1) return [];
  const { predictions } = await predictColumn(host, problem, state, false);
  const some = thin(known, MOST_ROWS);
  const residuals = Float64Array.from(some, (i) => targets[i] - predictions[i]);
  const factors = predictors
    .slice(0, FACTORS)
    .map((variable) => Float64Array.from(some, (i) => state.values[rows[i] * state.stride + variable]));
  const product = new Float64Array(some.length);
  const candidates = factors.flatMap((own, a) =>
    range(a + 1).map((b) => {
      const other = factors[b];
      for (let i = 0; i < product.length; i++) product[i] = productOf(own[i], other[i]);
      const centre = mean(product);
      for (let i = 0; i < product.length; i++) product[i] = (product[i] - centre) * residuals[i];
      const evidence = (mean(product) * product.length) ** 2 / dot(product, product);
      return { pair: [predictors[a], predictors[b]] as const, evidence };
    }),
  );
  return candidates
    .filter(({ evidence }) => evidence > 2 * Math.log(candidates.length))
    .sort((a, b) => b.evidence - a.evidence)
    .slice(0, room)
    .map(({ pair }) => pair);
}
