// Proper multiple imputation: each draw refits the Gaussian to a Bayesian bootstrap of the rows, then draws the gaps from it.
import { clamp, mean, range } from "../../math/statistics.ts";
import { gapsIn, type Matrix } from "../../matrix.ts";
import { Random } from "../../random.ts";
import { forEachBlock, gapsOf } from "../../routines/blocks.ts";
import { condition, pairRows } from "../../routines/pairs.ts";
import { lowerDraws } from "../ceilings.ts";
import type { Context, Draw } from "../method.ts";
import { shiftFills } from "./curve.ts";
import { conditionRows, GaussianFit, LEAST_RIDGE, stepFlops } from "./gaussian.ts";
import type { BlendOptions } from "./learners/learner.ts";
import type { Blend } from "./model.ts";

/** The degrees of freedom of a Student-t whose rows' distances spread as these do; Infinity if the rows are all alike. */
function tailFreedom(matrix: Matrix, distances: Float32Array): number {
  const rows = range(matrix.rows)
    .map((row) => ({ known: matrix.variables - gapsIn(matrix, row), distance: distances[row] }))
    .filter(({ known }) => known > 0);
  const kurtosis =
    mean(rows.map(({ known, distance }) => distance ** 2 / (known * (known + 2)))) /
    mean(rows.map(({ known, distance }) => distance / known)) ** 2;
  return kurtosis > 1.05 ? 4 + 2 / (kurtosis - 1) : Infinity;
}

function refit(model: Blend, fitted: Matrix, ridge: number, random: Random, context: Context): Promise<Float32Array> {
  const { curve, precision: start } = model;
  const weights = new Float32Array(fitted.rows).map(() => -Math.log(random.uniform()));
  const cap = clamp(Math.floor(2e9 / stepFlops(fitted)), 4, 60);
  return context.backend.scope(async () => {
    const fit = new GaussianFit(context, fitted, { start, weights });
    for (let step = 0, moved = Infinity; step < cap && (step < 3 || moved > 2e-3); step++) {
      await fit.stepUnderLimits(ridge, curve && (() => curve));
      moved = await fit.moved();
    }
    return context.backend.read(fit.precision);
  });
}

export async function drawFromBlend(
  model: Blend,
  fitted: Matrix,
  matrix: Matrix,
  count: number,
  context: Context<BlendOptions>,
) {
  const { backend, options, seed } = context;
  const { rows, variables } = fitted;
  // A ridge that predicts best also shrinks effects, so it is dropped where the rows suffice. There the bootstrap's
  // residual variances are short by a known factor; elsewhere the hidden cells tell by how much.
  const ample = rows >= 5 * variables;
  const ridge = options.ridge ?? (ample ? LEAST_RIDGE : model.forDraws!.ridge);
  const widening = ample ? Math.sqrt((rows + variables) / (rows - variables)) : Math.max(1, model.forDraws!.widening);
  const draws: Draw[] = [];
  while (draws.length < count) {
    context.progress("drawing", draws.length, count);
    const random = new Random(seed, `draw ${draws.length}`);
    const precision = await refit(model, fitted, ridge, random, context);
    const { fills, distances, plainVariances } = await conditionRows(backend, precision, matrix, true);
    const freedom = tailFreedom(matrix, distances);
    const noise = new Float32Array(fills.length);
    for (let row = 0; row < matrix.rows; row++) {
      const gaps = gapsIn(matrix, row);
      if (gaps === 0) continue;
      const scale =
        freedom < Infinity ? (freedom - 2 + distances[row]) / random.chiSquare(freedom + variables - gaps) : 1;
      for (let gap = matrix.gapStarts[row]; gap < matrix.gapStarts[row + 1]; gap++)
        noise[gap] = widening * Math.sqrt(scale) * random.normal();
    }
    const drawn = new Float32Array(fills.length);
    await forEachBlock(backend, matrix, true, async (block) => {
      condition(backend, pairRows(backend, matrix, block), backend.upload(precision), {
        fills: true,
        noise: backend.upload(gapsOf(noise, block)),
      });
      drawn.set(await backend.read(block.fills), block.firstGap);
    });
    if (model.curve) {
      for (let gap = 0; gap < fills.length; gap++) drawn[gap] -= fills[gap];
      shiftFills(model.curve, matrix.gapColumns, fills, plainVariances!);
      for (let gap = 0; gap < fills.length; gap++) drawn[gap] += fills[gap];
    }
    lowerDraws(matrix, drawn, fills, plainVariances!, random);
    draws.push({ fills: drawn });
  }
  return draws;
}
