import { leastSquares, solve } from "../../math/linear.ts";
import { dot, range } from "../../math/statistics.ts";
import { type Matrix, rowOf } from "../../matrix.ts";

/** Column bounds, in deviations from the mean. */
const BOUND = 3;

/**
 * The paper's outliers among complete rows: those outside a column's bounds, and those with a DFBETAS past
 * 2 / sqrt(rows) when the variable with the most gaps is regressed on the others.
 */
export function findOutliers(matrix: Matrix, complete: number[]): Set<number> {
  const { variables } = matrix;
  const outliers = new Set(complete.filter((row) => rowOf(matrix, row).some((value) => Math.abs(value) > BOUND)));
  const freedom = complete.length - variables;
  if (freedom < 3) return outliers;

  const gaps = new Uint32Array(variables);
  for (const column of matrix.gapColumns) gaps[column]++;
  const response = gaps.lastIndexOf(Math.max(...gaps));
  const design = complete.map((row) => rowOf(matrix, row).map((value, j) => (j === response ? 1 : value)));
  const { factor, residuals } = leastSquares(
    design,
    complete.map((row) => rowOf(matrix, row)[response]),
  );
  const spreads = range(variables).map((j) =>
    Math.sqrt(
      solve(
        factor,
        range(variables).map((k) => Number(j === k)),
      )[j],
    ),
  );
  const squares = dot(residuals, residuals);
  design.forEach((inputs, i) => {
    const influence = solve(factor, inputs);
    const unexplained = Math.max(1 - dot(influence, inputs), 1e-9);
    const sigma = Math.sqrt(Math.max(squares - residuals[i] ** 2 / unexplained, 1e-9) / (freedom - 1));
    const cut = (2 / Math.sqrt(complete.length)) * sigma * unexplained;
    if (influence.some((pull, j) => Math.abs(pull * residuals[i]) > cut * spreads[j])) outliers.add(complete[i]);
  });
  return outliers;
}
