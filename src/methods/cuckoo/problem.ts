// What the fitness needs, put on the backend once. Columns are scaled to a range of 1 and kept centred,
// which changes neither distances nor correlations and saves f32 digits.
import type { Backend } from "../../backends/backend.ts";
import type { Buffer } from "../../backends/kernels.ts";
import { InputError } from "../../errors.ts";
import { range, roundUp, thin } from "../../math/statistics.ts";
import {
  buildMatrix,
  completeRows,
  filledRow,
  forEachGap,
  gapsIn,
  incompleteRows,
  type Matrix,
  rowOf,
  strideFor,
} from "../../matrix.ts";
import { type Block, uploadBlock, uploadBlocks } from "../../routines/blocks.ts";
import { Moments } from "../../routines/moments.ts";
import { fitLinear } from "../emma/linear.ts";
import type { Context } from "../method.ts";
import type { CuckooOptions } from "./options.ts";
import { findOutliers } from "./outliers.ts";

const LEAST_REFERENCES = 5;
/** Similarity is a mean over the reference rows, so a sample of this many stands for them all. */
const MOST_REFERENCES = 1024;
/**
 * Known values are put on this many steps of their range. A random search magnifies the last bit of its input,
 * and a column's unit or origin must not change the fills.
 */
const STEPS = 2 ** 14;
const MOST_WORDS = 2 ** 24;
/** The squared distance to a padding row: its similarity vanishes, and products of four stay finite. */
const PADDING = 1e16;

export interface Problem {
  /** The incomplete rows. */
  matrix: Matrix;
  block: Block;
  /** A nest's value for a gap, in deviations again. */
  restore(value: number, gap: number): number;
  lows: Float32Array;
  nestStride: number;
  references: number;
  pitch: number;
  weights: { correlationWeight: number; similarityWeight: number };
  /** The Gram matrix with zeros in the gaps, then the reference rows' correlations. */
  baseline: Float32Array;
  buffers: Record<"reference" | "baseline" | "columnGaps" | "gapInfo", Buffer>;
  /** The arithmetic of one fitness. */
  flops: number;
}

/** Means, inverse deviations and correlations from the lower triangle of a Gram matrix whose last row holds the sums. */
export function correlations(gram: (i: number, j: number) => number, { variables, stride }: Matrix) {
  const count = gram(stride - 1, stride - 1);
  const means = range(variables).map((j) => gram(stride - 1, j) / count);
  const scatter = (i: number, j: number) => gram(Math.max(i, j), Math.min(i, j)) - count * means[i] * means[j];
  const inverses = range(variables).map((j) => (scatter(j, j) > 1e-5 * gram(j, j) ? 1 / Math.sqrt(scatter(j, j)) : 0));
  return { means, inverses, between: (i: number, j: number) => scatter(i, j) * inverses[i] * inverses[j] };
}

function gramOf(backend: Backend, ...matrices: Matrix[]): Promise<Float32Array> {
  return backend.scope(() => {
    const blocks = matrices.flatMap((matrix) => uploadBlocks(backend, matrix));
    const moments = new Moments(backend, blocks);
    for (const block of blocks) moments.add(block);
    return backend.read(moments.total());
  });
}

/** The complete rows that count, and the rows that fills are compared with: the same, unless there are too few. */
async function chooseReference(matrix: Matrix, context: Context<CuckooOptions>, choices: string[]) {
  const { options } = context;
  let complete = completeRows(matrix);
  if ((options.outliers ?? (options.preset ? "on" : "off")) === "on") {
    const outliers = findOutliers(matrix, complete);
    const enough = complete.length - outliers.size >= LEAST_REFERENCES;
    choices.push(
      enough
        ? `${outliers.size} of ${complete.length} complete rows are outliers, and left the reference.`
        : "Too few complete rows to spare any as outliers.",
    );
    if (enough) complete = complete.filter((row) => !outliers.has(row));
  }
  const kept = complete.map((row) => rowOf(matrix, row));
  if (complete.length >= LEAST_REFERENCES) return { kept, reference: kept };
  const { prediction } = await fitLinear(matrix, { ...context, options: {} });
  const fullest = range(matrix.rows)
    .sort((a, b) => gapsIn(matrix, a) - gapsIn(matrix, b))
    .slice(0, Math.max(LEAST_REFERENCES, Math.ceil(matrix.rows / 2)));
  choices.push(
    `Only ${complete.length} rows are complete, so the reference is the ${fullest.length} fullest rows, completed by emma.`,
  );
  return { kept, reference: fullest.map((row) => filledRow(matrix, row, prediction!.fills)) };
}

/** The reference rows by column, each row's squared distances to them on its known cells, and its mean similarity there. */
async function similarityTable(
  matrix: Matrix,
  reference: Matrix,
  sample: number[],
  pitch: number,
  context: Context<CuckooOptions>,
) {
  const { rows, variables, stride } = matrix;
  const table = new Float32Array((stride + rows) * pitch + rows);
  sample.forEach((row, r) => rowOf(reference, row).forEach((value, j) => (table[j * pitch + r] = value)));
  const squares = new Float64Array(sample.length);
  for (let row = 0; row < rows; row++) {
    if (row % 256 === 255) await context.pause("measuring similarity", row, rows);
    squares.fill(0);
    for (let j = 0; j < variables; j++) {
      const value = matrix.values[row * stride + j];
      if (!Number.isNaN(value))
        for (let r = 0; r < squares.length; r++) squares[r] += (value - table[j * pitch + r]) ** 2;
    }
    table.fill(PADDING, (stride + row) * pitch, (stride + row + 1) * pitch).set(squares, (stride + row) * pitch);
    table[(stride + rows) * pitch + row] =
      squares.reduce((total, square) => total + 1 / (1 + Math.sqrt(square)), 0) / squares.length;
  }
  return table;
}

/** Where each column's gaps start, then (row, gap) for all of them. */
function gapsByColumn(matrix: Matrix): Uint32Array {
  const { variables, gapColumns } = matrix;
  const list = new Uint32Array(variables + 1 + 2 * gapColumns.length);
  for (const column of gapColumns) list[column + 1]++;
  for (let j = 0; j < variables; j++) list[j + 1] += list[j];
  const next = list.slice(0, variables);
  forEachGap(matrix, (gap, row, column) => list.set([row, gap], variables + 1 + 2 * next[column]++));
  return list;
}

export async function poseProblem(whole: Matrix, context: Context<CuckooOptions>, choices: string[]): Promise<Problem> {
  const { backend, options } = context;
  const { variables, stride } = whole;
  const incomplete = incompleteRows(whole);
  const gaps = whole.gapColumns.length;
  if (incomplete.length * (stride + 16) + gaps > MOST_WORDS || variables > 1024) {
    throw new InputError(
      "cuckoo takes at most 1,024 variables, and about 14 million cells in incomplete rows: use --method auto",
    );
  }
  const [least, most] = [new Float64Array(variables), new Float64Array(variables)];
  for (let row = 0; row < whole.rows; row++) {
    rowOf(whole, row).forEach((value, j) => {
      if (value < least[j]) least[j] = value;
      if (value > most[j]) most[j] = value;
    });
  }
  const spans = most.map((value, j) => value - least[j] || 1);
  const floors = least.map((value, j) => Math.round((64 * value) / spans[j]) / 64);
  const scaled = (rows: Float32Array[]) =>
    buildMatrix(backend.host, rows.length, variables, (i, values, start) =>
      rows[i].forEach(
        (value, j) => (values[start + j] = floors[j] + Math.round(((value - least[j]) / spans[j]) * STEPS) / STEPS),
      ),
    );
  const chosen = await chooseReference(whole, context, choices);
  const matrix = await scaled(incomplete.map((row) => rowOf(whole, row)));
  const reference = await scaled(chosen.reference);

  const baseline = new Float32Array(2 * stride ** 2);
  baseline.set(await gramOf(backend, matrix, await scaled(chosen.kept)));
  const gram = await gramOf(backend, reference);
  const { between } = correlations((i, j) => gram[i * stride + j], matrix);
  for (let i = 0; i < variables; i++)
    for (let j = 0; j < variables; j++) baseline[(stride + i) * stride + j] = between(i, j);

  const sample = thin(reference.rows, Math.min(MOST_REFERENCES, Math.floor(MOST_WORDS / matrix.rows)));
  if (sample.length < reference.rows)
    choices.push(`Similarity is measured on ${sample.length} of the ${reference.rows} reference rows.`);
  const pitch = roundUp(sample.length, 16);
  const lows = Float32Array.from(matrix.gapColumns, (j) => floors[j]);
  const gapInfo = new Float32Array(2 * gaps);
  const gapRows = new Uint32Array(gapInfo.buffer);
  forEachGap(matrix, (gap, row) => {
    gapRows[2 * gap] = row;
    gapInfo[2 * gap + 1] = lows[gap];
  });
  const { correlationWeight = 1, similarityWeight = 3 } = options;
  return {
    matrix,
    block: uploadBlock(backend, matrix, { ...matrix, firstRow: 0, firstGap: 0, gaps, mostGaps: variables }),
    restore: (value, gap) => least[matrix.gapColumns[gap]] + (value - lows[gap]) * spans[matrix.gapColumns[gap]],
    lows,
    nestStride: strideFor(gaps),
    references: sample.length,
    pitch,
    // The kernel sums the lower triangle and the rows; the fitness wants means.
    weights: {
      correlationWeight: (2 * correlationWeight) / variables ** 2,
      similarityWeight: similarityWeight / matrix.rows,
    },
    baseline,
    buffers: {
      reference: backend.upload(await similarityTable(matrix, reference, sample, pitch, context)),
      baseline: backend.upload(baseline),
      columnGaps: backend.upload(gapsByColumn(matrix)),
      gapInfo: backend.upload(gapRows),
    },
    flops: pitch * (3 * gaps + 12 * matrix.rows) + 6 * gaps * stride + 40 * stride ** 2 + 200 * gaps,
  };
}
