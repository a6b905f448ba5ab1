// The two methods that fill a row from the rows nearest to it. Their model is the matrix itself.
import { FAR } from "../backends/kernels.ts";
import { InputError } from "../errors.ts";
import { cholesky, crossProduct, solve, weightedSum } from "../math/linear.ts";
import { clamp, dot, mean, range } from "../math/statistics.ts";
import { forEachGap, gapsIn, type Matrix, rowOf, selectRows } from "../matrix.ts";
import { multiply } from "../routines/dense.ts";
import { forEachTable, largestProducts, pitchFor, uploadColumns, uploadRows } from "../routines/neighbours.ts";
import type { Context, Method } from "./method.ts";

const MOST_CELLS = 30e6;

async function keepRows(matrix: Matrix, { settings }: Context) {
  if (matrix.values.length > MOST_CELLS) {
    throw new InputError(
      `${settings.method} compares all rows with all, and takes at most 30 million cells: use --method auto`,
    );
  }
  return { model: matrix, findings: { iterations: 1, converged: true } };
}

/** Distances are in the table's own unit if it has just one, as both papers have them; otherwise in deviations. */
function unitsOf({ oneUnit, scaling: { centres, scales } }: Context) {
  const common = mean(scales);
  return {
    gains: scales.map((scale) => (oneUnit ? scale / common : 1)),
    offsets: centres.map((centre) => (oneUnit ? centre / common : 0)),
  };
}

/** Values, their squares and which are known, each with zeros in the gaps. */
function maskedParts(matrix: Matrix, gains: Float64Array) {
  const [values, squares, known] = [0, 1, 2].map(() => new Float32Array(matrix.values.length));
  for (let at = 0; at < values.length; at += matrix.stride) {
    for (let j = 0; j < matrix.variables; j++) {
      const value = gains[j] * matrix.values[at + j];
      if (Number.isNaN(value)) continue;
      values[at + j] = value;
      squares[at + j] = value * value;
      known[at + j] = 1;
    }
  }
  return { values, squares, known };
}

/** Troyanskaya 2001: the mean of the nearest rows that have the column, weighted by 1 / distance. */
export const knn: Method<Matrix> = {
  fit: keepRows,
  fill(donors, matrix, context) {
    const { backend, settings } = context;
    const { stride, gapStarts, gapColumns } = matrix;
    const count = Math.min(settings.neighbours ?? 10, donors.rows);
    const { gains } = unitsOf(context);
    const theirs = maskedParts(donors, gains);
    const own = matrix.values === donors.values ? theirs : maskedParts(matrix, gains);
    const targets = new Uint32Array(2 * gapColumns.length);
    const fills = new Float32Array(gapColumns.length);
    return backend.scope(async () => {
      const known = uploadColumns(backend, theirs.known, stride);
      const squares = uploadColumns(backend, theirs.squares, stride);
      const values = uploadColumns(backend, theirs.values, stride, -2);
      const penalties = uploadColumns(
        backend,
        theirs.known.map((isKnown) => 1 - isKnown),
        stride,
        FAR,
      );
      await forEachTable(backend, matrix.rows, donors.rows, async (first, rows, [sums, counts]) => {
        context.progress("finding neighbours", first, matrix.rows);
        const [from, to] = [gapStarts[first], gapStarts[first + rows]];
        if (from === to) return;
        const left = (cells: Float32Array) => uploadRows(backend, cells, stride, first, rows);
        const mask = left(own.known);
        multiply(backend, mask, known, counts);
        multiply(backend, mask, squares, sums);
        multiply(backend, left(own.squares), known, sums, true);
        multiply(backend, left(own.values), values, sums, true);
        const pitch = pitchFor(donors.rows);
        backend.run("maskedMean", { length: rows * pitch, counts, sums });
        for (let row = 0, gap = from; row < rows; row++) {
          for (; gap < gapStarts[first + row + 1]; gap++) {
            targets[2 * gap] = row;
            targets[2 * gap + 1] = gapColumns[gap];
          }
        }
        const most = Math.floor(2 ** 22 / count);
        for (let start = from; start < to; start += most) {
          const queries = Math.min(most, to - start);
          const [indices, found] = [backend.allocate(queries * count), backend.allocate(queries * count)];
          const asked = backend.upload(targets.subarray(2 * start, 2 * (start + queries)));
          const sizes = { queries, pitch, candidates: donors.rows, count, masked: 1, offset: 0 };
          backend.run("smallest", { ...sizes, values: sums, targets: asked, penalties, indices, found });
          const [nearest, distances] = [await backend.readIndices(indices), await backend.read(found)];
          for (let query = 0; query < queries; query++) {
            let [total, weights] = [0, 0];
            for (let k = query * count; k < (query + 1) * count && distances[k] < FAR / 2; k++) {
              const weight = 1 / Math.sqrt(distances[k] + 1e-12);
              total += weight * donors.values[nearest[k] * stride + gapColumns[start + query]];
              weights += weight;
            }
            fills[start + query] = weights > 0 ? total / weights : 0;
          }
        }
      });
      return { fills };
    });
  },
};

/** Rows in the common unit, each gap holding its row's mean. */
function withRowMeans(matrix: Matrix, { gains, offsets }: ReturnType<typeof unitsOf>): Float64Array[] {
  return range(matrix.rows).map((row) => {
    const values = Float64Array.from(rowOf(matrix, row)).map((value, j) => offsets[j] + gains[j] * value);
    const rowMean = mean(values.filter((value) => !Number.isNaN(value)));
    return values.map((value, j) => (Number.isNaN(value) ? (Number.isNaN(rowMean) ? offsets[j] : rowMean) : value));
  });
}

const pick = (values: Float64Array, places: number[]) => {
  const picked = new Float64Array(places.length);
  for (let k = 0; k < places.length; k++) picked[k] = values[places[k]];
  return picked;
};

/** The least-squares mix of `neighbours` that gives `target` on the `known` cells; the shortest, if many do. Solved on the smaller side. */
function mixOf(neighbours: Float64Array[], target: Float64Array, known: number[]): Float64Array {
  if (neighbours.length > known.length) {
    const gram = crossProduct(neighbours, target.length);
    const dual = solve(
      cholesky(
        known.map((j) => pick(gram[j], known)),
        1e-9,
      ),
      pick(target, known),
    );
    return target.map((_, j) =>
      known.reduce((total, k, a) => total + dual[a] * gram[Math.max(j, k)][Math.min(j, k)], 0),
    );
  }
  const seen = neighbours.map((neighbour) => pick(neighbour, known));
  const gram = seen.map((a, i) => new Float64Array(i + 1).map((_, k) => dot(a, seen[k])));
  const own = pick(target, known);
  return weightedSum(
    neighbours,
    solve(
      cholesky(gram, 1e-9),
      seen.map((row) => dot(row, own)),
    ),
    target.length,
  );
}

/** Kim 2005: a row's known cells are regressed on its nearest rows, whose other cells then give the fills. */
export const lls: Method<Matrix> = {
  fit: keepRows,
  async fill(fitted, matrix, context) {
    const { backend, settings } = context;
    // As in the paper, neighbours are complete rows where there are enough of those.
    const complete = range(fitted.rows).filter((row) => gapsIn(fitted, row) === 0);
    const enough = complete.length >= Math.min(400, Math.max(fitted.rows / 3, 8 * fitted.variables));
    const donors = enough ? await selectRows(backend.host, fitted, complete) : fitted;
    const { variables, gapStarts, gapColumns } = matrix;
    // The fit is at its worst where there are about as many neighbours as known cells.
    const usual =
      variables <= 40 && donors.rows > 8 * variables
        ? Math.min(200, donors.rows - 1)
        : clamp(Math.round(variables / 4), 1, 30);
    const count = Math.min(settings.neighbours ?? usual, donors.rows - 1);
    const units = unitsOf(context);
    const isOwn = matrix.values === donors.values;
    const theirs = withRowMeans(donors, units);
    const own = isOwn ? theirs : withRowMeans(matrix, units);
    const asking = range(matrix.rows).filter((row) => gapsIn(matrix, row) > 0 && gapsIn(matrix, row) < variables);
    const fills = new Float32Array(gapColumns.length);
    if (asking.length === 0 || count === 0) return { fills };

    // Minus the squared distance on a row's known cells, less a constant, is [2 x, -known] . [y, y^2].
    const width = 2 * matrix.stride;
    const queries = new Float32Array(asking.length * width);
    const candidates = new Float32Array(donors.rows * width);
    theirs.forEach((row, i) =>
      row.forEach((value, j) => {
        candidates[i * width + j] = value - units.offsets[j];
        candidates[i * width + variables + j] = (value - units.offsets[j]) ** 2;
      }),
    );
    asking.forEach((row, i) =>
      rowOf(matrix, row).forEach((value, j) => {
        if (Number.isNaN(value)) return;
        queries[i * width + j] = 2 * units.gains[j] * value;
        queries[i * width + variables + j] = -1;
      }),
    );
    const { indices } = await largestProducts(backend, queries, candidates, width, count + 1);

    for (const [i, row] of asking.entries()) {
      if (i % 64 === 0) await context.pause("regressing on neighbours", i, asking.length);
      const found = Array.from(indices.subarray(i * (count + 1), (i + 1) * (count + 1)));
      const nearest = found
        .filter((other) => !isOwn || other !== row)
        .slice(0, count)
        .map((other) => theirs[other]);
      const cells = rowOf(matrix, row);
      const known = range(variables).filter((j) => !Number.isNaN(cells[j]));
      const made = mixOf(nearest, own[row], known);
      for (let gap = gapStarts[row]; gap < gapStarts[row + 1]; gap++) fills[gap] = made[gapColumns[gap]];
    }
    forEachGap(matrix, (gap, row, j) => {
      if (gapsIn(matrix, row) < variables) fills[gap] = (fills[gap] - units.offsets[j]) / units.gains[j];
    });
    return { fills };
  },
};
