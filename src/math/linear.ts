// Small dense problems that the host solves in f64. Matrices are arrays of rows.
import { dot, range } from "./statistics.ts";

export type Rows = Float64Array[];

export const zeros = (rows: number, columns: number): Rows => range(rows).map(() => new Float64Array(columns));

/** The lower triangle of rows' x rows. */
export function crossProduct(rows: ArrayLike<number>[], size: number): Rows {
  const product = zeros(size, size);
  const none = new Float64Array(size);
  // Four rows to a pass quarter the stores.
  for (let first = 0; first < rows.length; first += 4) {
    const [a, b = none, c = none, d = none] = rows.slice(first, first + 4);
    for (let i = 0; i < size; i++) {
      const target = product[i];
      const ai = a[i];
      const bi = b[i];
      const ci = c[i];
      const di = d[i];
      for (let j = 0; j <= i; j++) target[j] += ai * a[j] + bi * b[j] + ci * c[j] + di * d[j];
    }
  }
  return product;
}

/** The Cholesky factor, from the lower triangle. `ridge` times the diagonal is added, and keeps singular systems solvable. */
export function cholesky(matrix: Rows, ridge = 1e-12): Rows {
  const factor = zeros(matrix.length, matrix.length);
  factor.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      const other = factor[j];
      let value = matrix[i][j];
      for (let k = 0; k < j; k++) value -= row[k] * other[k];
      row[j] = i > j ? value / other[j] : Math.sqrt(Math.max(value, 0) + ridge * matrix[i][i] || 1);
    }
  });
  return factor;
}

export function solveForward(factor: Rows, side: ArrayLike<number>): Float64Array {
  const x = new Float64Array(factor.length);
  for (let i = 0; i < x.length; i++) x[i] = (side[i] - dot(x, factor[i])) / factor[i][i];
  return x;
}

export function solveBackward(factor: Rows, side: ArrayLike<number>): Float64Array {
  const x = Float64Array.from(side);
  for (let i = x.length - 1; i >= 0; i--) {
    x[i] /= factor[i][i];
    for (let k = 0; k < i; k++) x[k] -= x[i] * factor[i][k];
  }
  return x;
}

export const solve = (factor: Rows, side: ArrayLike<number>): Float64Array =>
  solveBackward(factor, solveForward(factor, side));

/** rows' x values. */
export function weightedSum(rows: ArrayLike<number>[], weights: ArrayLike<number>, size: number): Float64Array {
  const total = new Float64Array(size);
  rows.forEach((row, i) => {
    for (let j = 0; j < size; j++) total[j] += weights[i] * row[j];
  });
  return total;
}

export function leastSquares(design: ArrayLike<number>[], response: ArrayLike<number>, size = design[0].length) {
  const factor = cholesky(crossProduct(design, size));
  const coefficients = solve(factor, weightedSum(design, response, size));
  const residuals = Float64Array.from(design, (row, i) => response[i] - dot(coefficients, row));
  return { factor, coefficients, residuals };
}

/** Jacobi's eigenvalues and eigenvectors (as rows) of a symmetric matrix, given by its lower triangle. */
export function eigen(lower: Rows): { values: number[]; vectors: Rows } {
  const size = lower.length;
  const a = lower.map((row, i) => row.map((value, j) => (j > i ? lower[j][i] : value)));
  const vectors = a.map((row, i) => row.map((_, j) => Number(i === j)));
  const rotate = (x: Float64Array, y: Float64Array, cos: number, sin: number) => {
    for (let k = 0; k < size; k++) {
      const old = x[k];
      x[k] = cos * old - sin * y[k];
      y[k] = sin * old + cos * y[k];
    }
  };
  for (let round = 0, turned = true; turned && round < 30; round++) {
    turned = false;
    for (let i = 1; i < size; i++) {
      for (let j = 0; j < i; j++) {
        const [first, second, between] = [a[j][j], a[i][i], a[i][j]];
        if (between ** 2 <= 1e-18 * Math.abs(first * second)) continue;
        turned = true;
        const tangent = Math.tan(Math.atan((2 * between) / (second - first)) / 2);
        const cos = 1 / Math.hypot(1, tangent);
        rotate(a[j], a[i], cos, cos * tangent);
        rotate(vectors[j], vectors[i], cos, cos * tangent);
        [a[j][j], a[i][i], a[i][j], a[j][i]] = [first - tangent * between, second + tangent * between, 0, 0];
        for (let k = 0; k < size; k++) {
          a[k][j] = a[j][k];
          a[k][i] = a[i][k];
        }
      }
    }
  }
  return { values: a.map((row, i) => row[i]), vectors };
}

/** Weights of at least 0 that add up to 1 and minimise w' G w, by exact steps between pairs. */
export function simplexWeights(gram: Rows): number[] {
  const weights = gram.map(() => 1 / gram.length);
  for (let round = 0; round < 200; round++) {
    for (let i = 1; i < gram.length; i++) {
      for (let j = 0; j < i; j++) {
        const curvature = gram[i][i] + gram[j][j] - 2 * gram[i][j];
        if (!(curvature > 0)) continue;
        const best = (dot(weights, gram[j]) - dot(weights, gram[i])) / curvature;
        const step = Math.min(weights[j], Math.max(-weights[i], best));
        weights[i] += step;
        weights[j] -= step;
      }
    }
  }
  return weights;
}
