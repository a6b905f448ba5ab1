// Slow, plain f64 versions of the methods, written from their definitions on ml-matrix.
import { determinant, inverse, Matrix, pseudoInverse, solve } from "ml-matrix";

export const range = (length) => Array.from({ length }, (_, i) => i);
export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
export const known = (values) => values.filter((value) => !Number.isNaN(value));
export const column = (rows, j) => rows.map((row) => row[j]);
export const rms = (a, b) => Math.sqrt(mean(Array.from(a, (value, i) => (value - b[i]) ** 2)));
export const largestGap = (a, b) =>
  Array.from(a).reduce(
    (most, value, i) => Math.max(most, Math.abs(value - b[i])),
    a.length === b.length ? 0 : Infinity,
  );
export const nested = ({ rows, columns, values }) =>
  range(rows).map((row) => Array.from(values.subarray(row * columns, (row + 1) * columns)));
export const atGaps = (rows, filled) => rows.flatMap((row, i) => filled[i].filter((_, j) => Number.isNaN(row[j])));

export function meanFilled(rows) {
  const means = rows[0].map((_, j) => mean(known(column(rows, j))));
  return rows.map((row) => row.map((value, j) => (Number.isNaN(value) ? means[j] : value)));
}

export function gaussian(rows, ridge, weights = rows.map(() => 1), spread = undefined) {
  const total = mean(weights) * rows.length;
  const centre = Matrix.rowVector(weights).mmul(new Matrix(rows)).div(total).getRow(0);
  const centred = new Matrix(rows).subRowVector(centre).mulColumnVector(weights.map(Math.sqrt));
  const covariance = centred
    .transpose()
    .mmul(centred)
    .add(spread ?? 0)
    .div(total);
  return { centre, covariance: covariance.add(Matrix.diag(covariance.diag()).mul(ridge)).div(1 + ridge) };
}

/** From the covariance side, where the kernels work from the precision. */
export function conditional(row, { centre, covariance }) {
  const [gaps, seen] = [true, false].map((missing) =>
    range(row.length).filter((j) => Number.isNaN(row[j]) === missing),
  );
  const block = covariance.selection(seen, seen);
  const apart = Matrix.columnVector(seen.map((j) => row[j] - centre[j]));
  const solved = solve(block, apart);
  const scores = { distance: apart.transpose().mmul(solved).get(0, 0), logDeterminant: Math.log(determinant(block)) };
  if (gaps.length === 0) return { gaps, fills: [], spread: new Matrix(0, 0), ...scores };
  const across = covariance.selection(gaps, seen);
  const fills = across
    .mmul(solved)
    .getColumn(0)
    .map((value, a) => value + centre[gaps[a]]);
  return {
    gaps,
    fills,
    spread: covariance.selection(gaps, gaps).sub(across.mmul(inverse(block)).mmul(across.transpose())),
    ...scores,
  };
}

/** The paper's pseudo-code: one ridge regression for each column. */
export function emma(rows, iterations, { etaMissing = 1, etaKnown = 0 } = {}) {
  const filled = meanFilled(rows);
  const columns = range(rows[0].length);
  for (let round = 0; round < iterations; round++) {
    const { centre, covariance } = gaussian(filled, 1e-4);
    for (const j of columns) {
      const others = columns.filter((k) => k !== j);
      const slopes = solve(covariance.selection(others, others), covariance.selection(others, [j])).getColumn(0);
      filled.forEach((row, i) => {
        const predicted = others.reduce((total, k, a) => total + slopes[a] * (row[k] - centre[k]), centre[j]);
        row[j] += (Number.isNaN(rows[i][j]) ? etaMissing : etaKnown) * (predicted - row[j]);
      });
    }
  }
  return filled;
}

export function em(rows, ridge, iterations) {
  let filled = meanFilled(rows);
  for (let round = 0, spread; round < iterations; round++) {
    const model = gaussian(filled, ridge, undefined, spread);
    spread = Matrix.zeros(rows[0].length, rows[0].length);
    filled = rows.map((row) => {
      const own = conditional(row, model);
      own.gaps.forEach((i, a) => own.gaps.forEach((j, b) => spread.set(i, j, spread.get(i, j) + own.spread.get(a, b))));
      return row.map((value, j) => own.fills[own.gaps.indexOf(j)] ?? value);
    });
  }
  return filled;
}

export function knn(rows, count) {
  return rows.map((row) => {
    const distances = rows.map((other) => Math.sqrt(mean(known(row.map((value, j) => (value - other[j]) ** 2)))));
    return row.map((value, j) => {
      if (!Number.isNaN(value)) return value;
      const nearest = range(rows.length)
        .filter((i) => !Number.isNaN(rows[i][j] + distances[i]))
        .sort((a, b) => distances[a] - distances[b])
        .slice(0, count);
      return mean(nearest.map((i) => rows[i][j] / distances[i])) / mean(nearest.map((i) => 1 / distances[i]));
    });
  });
}

/** Kim's LLSimpute/L2 on the complete rows. */
export function lls(rows, count) {
  const complete = rows.filter((row) => !row.some(Number.isNaN));
  return rows.map((row) => {
    const seen = range(row.length).filter((j) => !Number.isNaN(row[j]));
    if (seen.length === row.length) return row;
    const distance = (other) => mean(seen.map((j) => (row[j] - other[j]) ** 2));
    const nearest = new Matrix(complete.toSorted((a, b) => distance(a) - distance(b)).slice(0, count));
    const weights = pseudoInverse(nearest.subMatrixColumn(seen).transpose()).mmul(Matrix.columnVector(known(row)));
    return row.map((value, j) => (Number.isNaN(value) ? weights.transpose().mmul(nearest).get(0, j) : value));
  });
}

export function cuckooFitness(rows, filled) {
  const ends = rows[0].map((_, j) => [Math.min(...known(column(rows, j))), Math.max(...known(column(rows, j)))]);
  const scaled = filled.map((row) => row.map((value, j) => (value - ends[j][0]) / (ends[j][1] - ends[j][0])));
  const complete = scaled.filter((_, i) => !rows[i].some(Number.isNaN));
  const correlation = (some) => {
    const { covariance } = gaussian(some, 0);
    return covariance
      .divRowVector(covariance.diag().map(Math.sqrt))
      .divColumnVector(gaussian(some, 0).covariance.diag().map(Math.sqrt));
  };
  const similarity = (row, columns) =>
    mean(complete.map((other) => 1 / (1 + Math.hypot(...columns.map((j) => row[j] - other[j])))));
  const all = range(ends.length);
  const changes = scaled.flatMap((row, i) =>
    rows[i].some(Number.isNaN)
      ? Math.abs(
          similarity(row, all) -
            similarity(
              row,
              all.filter((j) => !Number.isNaN(rows[i][j])),
            ),
        )
      : [],
  );
  return correlation(complete).sub(correlation(scaled)).abs().mean() + 3 * mean(changes);
}
