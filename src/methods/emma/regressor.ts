// EMMA with another regressor than the linear one. It runs on the host, whatever the backend.
import { range } from "../../math/statistics.ts";
import { filledRow, forEachGap, type Matrix, rowOf } from "../../matrix.ts";
import { type Context, type Fit, iterate } from "../method.ts";
import { EMMA_ITERATIONS, type EmmaOptions, type Predictor } from "./options.ts";
import { stump } from "./stump.ts";

export interface Regressors {
  predictors: (Predictor | undefined)[];
}

const without = (row: number[], column: number) => row.filter((_, j) => j !== column);

/** `matrix` as plain rows, and the M-step over them, which returns how far the cells moved. */
function sweeper(matrix: Matrix, { etaMissing = 1, etaKnown = 0 }: EmmaOptions) {
  const rows = range(matrix.rows).map((row) => Array.from(filledRow(matrix, row)));
  const sweep = (predictors: Regressors["predictors"]) => {
    let [squares, moved] = [0, 0];
    for (const [i, row] of rows.entries()) {
      rowOf(matrix, i).forEach((value, j) => {
        const eta = Number.isNaN(value) ? etaMissing : etaKnown;
        if (eta === 0 || !predictors[j]) return;
        const step = eta * (predictors[j](without(row, j)) - row[j]);
        if (!Number.isFinite(step)) throw new Error("the updater predicted something that is not a finite number");
        row[j] += step;
        squares += step ** 2;
        moved++;
      });
    }
    return Math.sqrt(squares / Math.max(1, moved));
  };
  const fills = () => {
    if (etaKnown > 0) return Float32Array.from(rows.flat());
    const picked = new Float32Array(matrix.gapColumns.length);
    forEachGap(matrix, (gap, row, column) => (picked[gap] = rows[row][column]));
    return picked;
  };
  return { rows, sweep, fills };
}

export async function fitRegressors(matrix: Matrix, context: Context<EmmaOptions>): Promise<Fit<Regressors>> {
  const { updater, etaKnown } = context.options;
  const regressor = typeof updater === "function" ? updater : stump;
  const { rows, sweep, fills } = sweeper(matrix, context.options);
  const moving = etaKnown ? range(matrix.variables) : new Set(matrix.gapColumns);
  const predictors: Regressors["predictors"] = [];
  const findings = await iterate(context, "emma", EMMA_ITERATIONS, async () => {
    for (const j of moving) {
      predictors[j] = await regressor(
        rows.map((row) => without(row, j)),
        rows.map((row) => row[j]),
      );
      await context.pause("fitting updaters", j, matrix.variables);
    }
    return sweep(predictors);
  });
  return { model: { predictors }, findings, prediction: { fills: fills(), everyCell: Boolean(etaKnown) } };
}

export async function fillWithRegressors(
  { predictors }: Regressors,
  matrix: Matrix,
  { options }: Context<EmmaOptions>,
) {
  const { sweep, fills } = sweeper(matrix, { ...options, etaKnown: 0 });
  for (let round = 0; round < EMMA_ITERATIONS; round++) sweep(predictors);
  return { fills: fills() };
}
