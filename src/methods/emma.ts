// EMMA (Karmaker, Salinas and Kwek): regress every variable on the others, update the gaps, repeat.
import { buildMatrix, filledRow, forEachGap, type Matrix } from "../matrix.ts";
import { gapsOf, readGaps, uploadBlocks, watchFills, writeFills } from "../routines/blocks.ts";
import { Inverter, Moments } from "../routines/moments.ts";
import { type Ensemble, fillEnsemble } from "./gaussian/ensemble.ts";
import { LEAST_RIDGE } from "./gaussian/fit.ts";
import { type Context, type Fit, iterate, limitVariables, type Method } from "./method.ts";

export const EMMA_ITERATIONS = 10;

/** Where the cells that move start, and how far each moves. */
interface Start {
  fills: Float32Array;
  etas: Float32Array;
}

/** One inverse gives all the regressions: variable j's coefficients are -P[j,k] / P[j,j]. */
function run(matrix: Matrix, context: Context, start?: Start): Promise<Fit<Ensemble>> {
  const { backend, settings } = context;
  limitVariables(matrix, "emma");
  return backend.scope(async () => {
    const blocks = uploadBlocks(backend, matrix);
    const moments = new Moments(backend, blocks).keepKnown();
    const inverter = new Inverter(backend, matrix);
    const gaussians = backend.allocate(matrix.stride ** 2);
    const etas = blocks.map((block) => start && backend.upload(gapsOf(start.etas, block)));
    if (start) writeFills(backend, blocks, start.fills);
    const moved = watchFills(backend, blocks);
    const { ridge = LEAST_RIDGE, etaMissing: eta = 1 } = settings;
    const findings = await iterate(context, "emma", EMMA_ITERATIONS, () => {
      for (const block of blocks) moments.add(block);
      moments.finish(gaussians, ridge);
      inverter.invert(gaussians);
      blocks.forEach((block, i) =>
        backend.run("sweep", { ...block, perGap: start ? 1 : 0, eta, gaussians, etas: etas[i] }),
      );
      return moved();
    });
    const model: Ensemble = { precision: await backend.read(gaussians), weight: 1, mixtures: [] };
    return { model, findings, prediction: { fills: await readGaps(backend, blocks) } };
  });
}

/** New rows get the point that the sweep settles on, which is the Gaussian's conditional mean. */
export const emma: Method<Ensemble> = { fit: (matrix, context) => run(matrix, context), fill: fillEnsemble };

/** With eta-known above 0 every cell moves, so every cell is run as a gap. The fills are the whole matrix. */
export async function denoise(matrix: Matrix, context: Context): Promise<Fit<Ensemble>> {
  const { rows, variables } = matrix;
  const { etaKnown = 0, etaMissing = 1 } = context.settings;
  const fills = new Float32Array(rows * variables);
  const etas = new Float32Array(rows * variables).fill(etaKnown);
  for (let row = 0; row < rows; row++) fills.set(filledRow(matrix, row), row * variables);
  forEachGap(matrix, (_, row, column) => (etas[row * variables + column] = etaMissing));
  const everyCell = await buildMatrix(context.backend.host, rows, variables, (_, values, at) =>
    values.fill(NaN, at, at + variables),
  );
  return run(everyCell, context, { fills, etas });
}
