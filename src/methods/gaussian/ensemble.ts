// The model of emma, em, mixture and auto: a Gaussian, and mixtures that are averaged with it.
import type { Backend } from "../../backends/backend.ts";
import { forEachGap, gapsIn, type Matrix } from "../../matrix.ts";
import { forEachBlock } from "../../routines/blocks.ts";
import { expand } from "../../routines/dense.ts";
import { condition, pairRows, STATE } from "../../routines/pairs.ts";
import type { Context, Prediction } from "../method.ts";
import { type LowRank, svd } from "../svd.ts";
import { type Calibration, rowSpreads, standardError } from "./calibration.ts";
import { type Curve, shiftFills } from "./limit.ts";
import { fillFromMixture, type Mixture } from "./mixtures.ts";
import { neighbourResiduals } from "./residuals.ts";

export interface Ensemble {
  precision: Float32Array;
  weight: number;
  mixtures: (Mixture & { weight: number })[];
  /** The weight of the row's own mean, which is hard to beat where rows are too few to learn a covariance from. */
  rowWeight?: number;
  /** A low-rank model, which wins where there are few rows for each variable. */
  lowRank?: LowRank & { weight: number };
  /** How much of its look-alike rows' residuals a fill takes. It holds only in `matrix`, so it is never in a saved model. */
  neighbours?: { weight: number; candidates: Uint32Array; matrix: Matrix };
  curve?: Curve;
  forDraws?: { ridge: number; widening: number };
  calibration?: Calibration;
}

export interface Member {
  fills: Float32Array;
  variances?: Float32Array;
}

/** The Gaussian's own member also has each row's squared distance, and the variances before that scaled them. */
export interface GaussianMember extends Member {
  distances: Float32Array;
  plainVariances?: Float32Array;
}

/** A row that fits badly has larger errors; this many average cells temper what its own cells say. */
const TEMPER = 4;

/** The Gaussian's prediction, then each mixture's. */
export async function predictMembers(
  backend: Backend,
  { precision, mixtures }: { precision: Float32Array; mixtures: Mixture[] },
  matrix: Matrix,
  withVariances: boolean,
): Promise<[GaussianMember, ...Member[]]> {
  const perGap = () => new Float32Array(matrix.gapColumns.length);
  const member = () => ({ fills: perGap(), variances: withVariances ? perGap() : undefined });
  const own = {
    ...member(),
    distances: new Float32Array(matrix.rows),
    plainVariances: withVariances ? perGap() : undefined,
  };
  const others = mixtures.map(member);
  await forEachBlock(backend, matrix, true, async (block) => {
    const pairs = pairRows(backend, matrix, block);
    const variances = withVariances ? backend.allocate(block.gaps) : undefined;
    condition(backend, pairs, backend.upload(precision), { fills: true, scores: withVariances, variances });
    own.fills.set(await backend.read(block.fills), block.firstGap);
    if (variances) {
      own.plainVariances!.set(await backend.read(variances), block.firstGap);
      const states = await backend.read(pairs.states);
      for (let row = 0; row < block.rows; row++)
        own.distances[block.firstRow + row] = states[STATE.length * row + STATE.distance];
    }
    if (mixtures.length === 0) return;
    const dense = expand(backend, block);
    for (const [i, mixture] of mixtures.entries())
      await fillFromMixture(backend, matrix, block, dense, mixture, others[i]);
  });
  if (withVariances) {
    forEachGap(matrix, (gap, row) => {
      const scale = (TEMPER + own.distances[row]) / (TEMPER + matrix.variables - gapsIn(matrix, row));
      own.variances![gap] = scale * own.plainVariances![gap];
    });
  }
  return [own, ...others];
}

/** Each gap's row mean, on the standardised scale. It borrows the Gaussian's variances. */
export function rowMeanMember(matrix: Matrix, { variances }: Member): Member {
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

export function blend(arrays: ArrayLike<number>[], weights: number[]): Float32Array {
  const total = new Float32Array(arrays[0].length);
  arrays.forEach((array, k) => {
    const weight = weights[k];
    for (let i = 0; i < total.length; i++) total[i] += weight * array[i];
  });
  return total;
}

export async function fillEnsemble(model: Ensemble, matrix: Matrix, context: Context): Promise<Prediction> {
  const { curve, calibration, neighbours } = model;
  const wantsErrors = Boolean(context.settings.errors && calibration);
  const members = await predictMembers(context.backend, model, matrix, wantsErrors || curve !== undefined);
  const weights = [model, ...model.mixtures].map((member) => member.weight);
  if (model.rowWeight) {
    members.push(rowMeanMember(matrix, members[0]));
    weights.push(model.rowWeight);
  }
  if (model.lowRank) {
    members.push({ ...members[0], ...(await svd.fill(model.lowRank, matrix, context)) });
    weights.push(model.lowRank.weight);
  }
  const fills = blend(
    members.map((member) => member.fills),
    weights,
  );
  if (neighbours?.matrix === matrix) {
    const { shifts } = await neighbourResiduals(context.backend, matrix, model.precision, fills, neighbours.candidates);
    for (let gap = 0; gap < fills.length; gap++) fills[gap] += neighbours.weight * shifts[gap];
  }
  if (curve) shiftFills(curve, matrix.gapColumns, fills, members[0].plainVariances!);
  if (!wantsErrors) return { fills };
  const variances = blend(
    members.map((member) => member.variances!),
    weights,
  );
  const spreads = rowSpreads(matrix);
  return { fills, errors: variances.map((variance, gap) => standardError(calibration!, variance, spreads[gap])) };
}
