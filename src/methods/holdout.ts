import type { Host } from "../backends/backend.ts";
import { clamp, dot, mean, range, sum, thin } from "../math/statistics.ts";
import { gapAt, gapsIn, type Matrix, sealMatrix } from "../matrix.ts";
import { Random } from "../random.ts";
import type { Context, Findings } from "./method.ts";

/** A matrix with some known cells hidden. */
export interface Fold {
  matrix: Matrix;
  /** For each hidden cell: its gap in `matrix`, its row, and its value. */
  gaps: number[];
  rows: number[];
  truth: number[];
  /** How many real gaps it stands for. */
  weights: number[];
}

/** Far quicker than flat() on long lists. */
const join = (lists: number[][]) => ([] as number[]).concat(...lists);

const SHARE = 0.03;
const MOST_SHARE = 0.1;
const FEWEST = 300;
/** Small tables are hidden from several times over, until about this many cells are. */
const ENOUGH = 1200;
const PLENTY = 50_000;

/**
 * Hides cells in the data's own pattern: a row borrows the gaps of another, but only as many as make it as incomplete
 * as that one, so that the hidden cells are no harder to fill than the real gaps.
 */
async function hide(host: Host, matrix: Matrix, wanted: number, donors: number[], random: Random): Promise<Fold> {
  const { rows, variables, gapStarts, gapColumns } = matrix;
  const room = new Float64Array(variables).fill(rows / 4);
  for (let gap = 0; gap < gapColumns.length; gap++) room[gapColumns[gap]] -= 1 / 4;
  const hidden = new Map<number, number[]>();
  const weights = new Map<number, number>();
  let count = 0;
  for (const row of random.sample(rows)) {
    if (count >= wanted) break;
    const donor = donors[random.below(donors.length)];
    const pattern =
      donor === undefined
        ? random.sample(variables, Math.ceil(SHARE * variables))
        : gapColumns.subarray(gapStarts[donor], gapStarts[donor + 1]);
    const open: number[] = [];
    for (const j of pattern) if (!Number.isNaN(matrix.values[row * matrix.stride + j]) && room[j] >= 1) open.push(j);
    const own = gapsIn(matrix, row);
    const size = Math.min(Math.max(1, pattern.length - own), variables - own - 1);
    const columns = random.shuffleFront(open, size).slice(0, Math.max(0, size));
    for (const j of columns) room[j]--;
    hidden.set(row, columns);
    weights.set(row, pattern.length / columns.length);
    count += columns.length;
  }
  const values = await host.place(matrix.values.length);
  values.set(matrix.values);
  for (const [row, columns] of hidden) for (const j of columns) values[row * matrix.stride + j] = NaN;
  const trial = await sealMatrix(host, rows, variables, values);
  const fold: Fold = { matrix: trial, gaps: [], rows: [], truth: [], weights: [] };
  for (const [row, columns] of hidden) {
    for (const j of columns) {
      fold.gaps.push(gapAt(trial, row, j));
      fold.rows.push(row);
      fold.weights.push(weights.get(row)!);
      fold.truth.push(matrix.values[row * matrix.stride + j]);
    }
  }
  return fold;
}

/** No folds at all where the table is too small to spare a cell. */
export async function holdOut(
  matrix: Matrix,
  { backend, settings, saving }: Context,
  { enough = ENOUGH, most = 4, purpose = "hold-out" } = {},
): Promise<Fold[]> {
  const random = new Random(settings.seed, purpose);
  const known = matrix.rows * matrix.variables - matrix.gapColumns.length;
  const wanted = Math.min(clamp(FEWEST, SHARE * known, MOST_SHARE * known), PLENTY);
  const incomplete = range(matrix.rows).filter((row) => gapsIn(matrix, row) > 0);
  // A handful of gaps says little about those that a saved model will meet.
  const donors = saving && incomplete.length < 0.05 * matrix.rows ? [] : incomplete;
  const folds: Fold[] = [];
  for (let count = 0; count < enough && folds.length < most; count += folds.at(-1)!.gaps.length) {
    folds.push(await hide(backend.host, matrix, wanted, donors, random));
  }
  return join(folds.map((fold) => fold.gaps)).length < 4 ? [] : folds.filter((fold) => fold.gaps.length > 0);
}

/** The hidden cells' entries of arrays that have one value for each gap of a fold. */
export const atHidden = (folds: Fold[], perFold: ArrayLike<number>[]): number[] =>
  join(folds.map((fold, i) => fold.gaps.map((gap) => perFold[i][gap])));

export const truthOf = (folds: Fold[]): number[] => join(folds.map((fold) => fold.truth));

/** The NRMSE of `predicted` on the hidden cells, beside that of plain means. Unlike units are compared standardised. */
export function judge(folds: Fold[], predicted: number[], context: Context): Partial<Findings> {
  const { centres, scales } = context.scaling;
  const rows = join(folds.map((fold) => fold.rows));
  const columns = atHidden(
    folds,
    folds.map((fold) => fold.matrix.gapColumns),
  );
  const restored = (values: number[]) =>
    context.oneUnit ? values.map((z, i) => context.restore(z, rows[i], columns[i])) : values;
  const truth = restored(truthOf(folds));
  const weights = join(folds.map((fold) => fold.weights));
  const weighted = (values: number[]) => dot(values, weights) / sum(weights);
  const centre = weighted(truth);
  const spread = Math.sqrt(weighted(truth.map((value) => (value - centre) ** 2)));
  if (!(spread > 0)) return { expectedError: null, expectedErrorNote: "there are too few known cells to measure it" };
  const errorOf = (values: number[]) =>
    Math.sqrt(weighted(restored(values).map((value, i) => (value - truth[i]) ** 2))) / spread;

  const baselines = [{ name: "column means", error: errorOf(truth.map(() => 0)) }];
  if (context.oneUnit) {
    const rowMeans = folds.flatMap((fold) => {
      const means = new Map<number, number>();
      for (const row of new Set(fold.rows)) {
        let [total, count] = [0, 0];
        for (let j = 0, at = row * fold.matrix.stride; j < scales.length; j++) {
          const z = fold.matrix.values[at + j];
          if (Number.isNaN(z)) continue;
          total += centres[j] + scales[j] * z;
          count++;
        }
        means.set(row, total / count);
      }
      return fold.rows.map((row) => means.get(row)!);
    });
    baselines.push({
      name: "row means",
      error: errorOf(rowMeans.map((x, i) => (x - centres[columns[i]]) / scales[columns[i]])),
    });
  }
  const shown = thin(truth.length, 1500);
  const restoredPrediction = restored(predicted);
  return {
    expectedError: errorOf(predicted),
    baseline: baselines.sort((a, b) => a.error - b.error)[0],
    holdOut: { truth: shown.map((i) => truth[i]), predicted: shown.map((i) => restoredPrediction[i]) },
  };
}

/** Each variable's root mean square error on the hidden cells, pulled toward the overall one by five cells' worth. */
export function errorsByVariable(folds: Fold[], predicted: number[], variables: number): Float32Array {
  const columns = atHidden(
    folds,
    folds.map((fold) => fold.matrix.gapColumns),
  );
  const squares = truthOf(folds).map((truth, i) => (truth - predicted[i]) ** 2);
  const totals = new Float32Array(variables).fill(5 * (squares.length > 0 ? mean(squares) : 1));
  const counts = new Float32Array(variables).fill(5);
  columns.forEach((j, i) => {
    totals[j] += squares[i];
    counts[j]++;
  });
  return totals.map((total, j) => Math.sqrt(total / counts[j]));
}
