import { gapsIn, type Matrix } from "../../../matrix.ts";
import { fixedLearner, type Guess } from "./learner.ts";

/** Each gap's row mean, on the standardised scale. It borrows the Gaussian's variances. */
function guess(matrix: Matrix, { variances }: Guess): Guess {
  const fills = new Float32Array(matrix.gapColumns.length);
  for (let row = 0; row < matrix.rows; row++) {
    let total = 0;
    for (let at = row * matrix.stride, end = at + matrix.variables; at < end; at++) total += matrix.values[at] || 0;
    fills.fill(
      total / Math.max(1, matrix.variables - gapsIn(matrix, row)),
      matrix.gapStarts[row],
      matrix.gapStarts[row + 1],
    );
  }
  return { fills, variances };
}

/** Hard to beat where rows are too few to learn a covariance from. */
export const rowMean = fixedLearner("row means", "row means", guess, ({ oneUnit }) => oneUnit);
