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

function addScaled(target: Float64Array, source: ArrayLike<number>, factor: number): void {
  for (let j = 0; j < target.length; j++) target[j] += factor * source[j];
}

/** rows' x values. */
export function weightedSum(rows: ArrayLike<number>[], weights: ArrayLike<number>, size: number): Float64Array {
  const total = new Float64Array(size);
  let i = 0;
  // Four rows to a pass quarter the stores.
  for (; i + 4 <= rows.length; i += 4) {
    const [a, b, c, d] = [rows[i], rows[i + 1], rows[i + 2], rows[i + 3]];
    const [wa, wb, wc, wd] = [weights[i], weights[i + 1], weights[i + 2], weights[i + 3]];
    for (let j = 0; j < size; j++) total[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j];
  }
  for (; i < rows.length; i++) addScaled(total, rows[i], weights[i]);
  return total;
}

export function leastSquares(design: ArrayLike<number>[], response: ArrayLike<number>, size = design[0].length) {
  const factor = cholesky(crossProduct(design, size));
  const coefficients = solve(factor, weightedSum(design, response, size));
  const residuals = Float64Array.from(design, (row, i) => response[i] - dot(coefficients, row));
  return { factor, coefficients, residuals };
}

function rotate(x: Float64Array, y: Float64Array, cos: number, sin: number): void {
  for (let k = 0; k < x.length; k++) {
    const old = x[k];
    x[k] = cos * old - sin * y[k];
    y[k] = sin * old + cos * y[k];
  }
}

/** Reflects a symmetric matrix, in place, into a tridiagonal one. Returns the basis, as rows, in which it is that. */
function tridiagonalise(a: Rows): Rows {
  const basis = a.map((row, i) => row.map((_, j) => Number(i === j)));
  for (let k = 0; k < a.length - 2; k++) {
    const normal = a[k].slice().fill(0, 0, k + 1);
    const length = Math.sqrt(dot(normal, normal));
    if (length === 0) continue;
    normal[k + 1] += normal[k + 1] < 0 ? -length : length;
    const twice = 2 / dot(normal, normal);
    const image = weightedSum(a, normal, a.length);
    addScaled(image, normal, (-twice / 2) * dot(image, normal));
    const turned = weightedSum(basis, normal, a.length);
    for (let i = k; i < a.length; i++) {
      addScaled(a[i], image, -twice * normal[i]);
      addScaled(a[i], normal, -twice * image[i]);
      addScaled(basis[i], turned, -twice * normal[i]);
    }
  }
  return basis;
}

/** The eigenvalues and eigenvectors (as rows) of a symmetric matrix, given by its lower triangle, by shifted QR steps. */
export function eigen(lower: Rows): { values: number[]; vectors: Rows } {
  const a = lower.map((row, i) => row.map((value, j) => (j > i ? lower[j][i] : value)));
  const vectors = tridiagonalise(a);
  const values = a.map((row, i) => row[i]);
  const beside = a.map((row, i) => row[i + 1] ?? 0);
  const negligible = 1e-16 * Math.max(...values.map(Math.abs));
  for (let last = a.length - 1, steps = 0; last > 0 && steps < 30 * a.length; steps++) {
    let first = last;
    while (Math.abs(beside[first - 1]) > negligible) first--;
    if (first === last) {
      last--;
      continue;
    }
    // Wilkinson's shift makes a bulge, which rotations chase off the end.
    const half = (values[last - 1] - values[last]) / 2;
    const shift =
      values[last] - beside[last - 1] ** 2 / (half + (half < 0 ? -1 : 1) * Math.hypot(half, beside[last - 1]));
    for (let k = first, kept = values[first] - shift, bulge = beside[first]; k < last; k++) {
      const length = Math.sqrt(kept * kept + bulge * bulge);
      const cos = length ? kept / length : 1;
      const sin = length ? -bulge / length : 0;
      if (k > first) beside[k - 1] = length;
      const apart = values[k] - values[k + 1];
      const moved = sin * (sin * apart + 2 * cos * beside[k]);
      values[k] -= moved;
      values[k + 1] += moved;
      kept = beside[k] = cos * sin * apart + (cos * cos - sin * sin) * beside[k];
      bulge = -sin * beside[k + 1];
      beside[k + 1] *= cos;
      rotate(vectors[k], vectors[k + 1], cos, sin);
    }
  }
  return { values, vectors };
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
