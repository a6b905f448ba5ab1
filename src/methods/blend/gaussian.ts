// EM for one Gaussian.
import type { Backend } from "../../backends/backend.ts";
import type { Buffer } from "../../backends/kernels.ts";
import { distance } from "../../math/statistics.ts";
import { forEachGap, gapsIn, type Matrix } from "../../matrix.ts";
import {
  type Block,
  forEachBlock,
  readGaps,
  uploadBlocks,
  watchChange,
  watchFills,
  writeFills,
} from "../../routines/blocks.ts";
import { Inverter, Moments } from "../../routines/moments.ts";
import { condition, pairRows, type Pairs, STATE } from "../../routines/pairs.ts";
import { number } from "../../specs.ts";
import { lowerFills } from "../ceilings.ts";
import { atHidden, type Fold, truthOf } from "../holdout.ts";
import { type Context, stopRule } from "../method.ts";
import { type Curve, shiftFills } from "./curve.ts";

/** Enough to keep an f32 inverse accurate, and too little to cost accuracy. */
export const LEAST_RIDGE = 1e-4;
const RIDGES = [LEAST_RIDGE, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1, 3];
export const FIRST_RIDGE = 0.1;

export const ridgeOption = { ridge: number(1e-5, 1e3, "the ridge (default: 1e-4 for emma, else by hold-out)") };
export const gaussianOptions = { ...stopRule, ...ridgeOption };

/** The arithmetic of one EM step, for sizing a model. It depends on the matrix alone, so models are the same everywhere. */
export function stepFlops(matrix: Matrix): number {
  let flops = (matrix.rows + matrix.stride) * matrix.stride ** 2;
  for (let row = 0; row < matrix.rows; row++) {
    const size = gapsIn(matrix, row) + 6;
    flops += 2 * size * size * size;
  }
  return flops;
}

export class GaussianFit {
  readonly blocks: Block[];
  readonly covariance: Buffer;
  readonly precision: Buffer;
  /** How far the fills or the covariance have moved. Among unrelated columns the fills rest at once. */
  readonly moved: () => Promise<number>;
  private readonly pairs: Pairs[];
  private readonly moments: Moments;
  private readonly inverter: Inverter;
  private readonly weighted: boolean;
  private variances: Buffer[] | undefined;

  /** Starts from the precision `start`, or else from column means in the gaps. `weights` weighs the rows. */
  constructor(
    private readonly context: Context,
    readonly matrix: Matrix,
    { start, weights }: { start?: Float32Array; weights?: Float32Array } = {},
  ) {
    const { backend } = context;
    this.blocks = uploadBlocks(backend, matrix, true);
    this.pairs = this.blocks.map((block) => pairRows(backend, matrix, block, { weights }));
    this.weighted = weights !== undefined;
    this.moments = new Moments(backend, this.blocks);
    if (!weights) this.moments.keepKnown();
    this.inverter = new Inverter(backend, matrix);
    this.covariance = backend.allocate(matrix.stride ** 2);
    this.precision = start ? backend.upload(start) : backend.allocate(matrix.stride ** 2);
    const fillsMoved = watchFills(backend, this.blocks);
    const covarianceMoved = watchChange(backend, [
      { current: this.covariance, length: matrix.variables * matrix.stride },
    ]);
    this.moved = async () => Math.max(await fillsMoved(), await covarianceMoved());
    if (!start) this.maximise(FIRST_RIDGE);
  }

  get logDeterminant(): Buffer {
    return this.inverter.logDeterminants;
  }

  step(ridge: number): void {
    this.expect();
    this.maximise(ridge);
  }

  /** A step whose fills keep under the matrix's ceilings, and follow the detection curve, which `curveFor` may first refit. */
  async stepUnderLimits(
    ridge: number,
    curveFor?: (fills: Float32Array, variances: Float32Array) => Curve,
  ): Promise<void> {
    if (!curveFor && !this.matrix.ceilings) return this.step(ridge);
    const { fills, variances } = await this.expectWithVariances();
    if (curveFor) shiftFills(curveFor(fills, variances), this.matrix.gapColumns, fills, variances);
    lowerFills(this.matrix, fills, variances);
    writeFills(this.context.backend, this.blocks, fills);
    this.maximise(ridge);
  }

  /** An E-step, which `maximise` must follow. */
  async expectWithVariances(): Promise<{ fills: Float32Array; variances: Float32Array }> {
    const { backend } = this.context;
    this.variances ??= this.blocks.map((block) => backend.allocate(block.gaps));
    this.expect(this.variances);
    return { fills: await this.fills(), variances: await readGaps(backend, this.blocks, this.variances) };
  }

  maximise(ridge: number): void {
    const { moments, precision } = this;
    for (const pairs of this.pairs) {
      if (this.weighted) moments.addWeighted(pairs, precision);
      else moments.add(pairs);
    }
    moments.finish(precision, ridge, this.weighted);
    this.context.backend.copy(precision, this.covariance);
    this.inverter.invert(precision);
  }

  /** Brings the fills up to date with the last step's Gaussian. */
  refill(): void {
    for (const pairs of this.pairs) condition(this.context.backend, pairs, this.precision, { fills: true });
  }

  fills(): Promise<Float32Array> {
    return readGaps(this.context.backend, this.blocks);
  }

  private expect(variances?: Buffer[]): void {
    this.pairs.forEach((pairs, i) => {
      condition(this.context.backend, pairs, this.precision, {
        fills: true,
        spread: this.moments,
        variances: variances?.[i],
      });
    });
  }
}

/** Walks the ladder of ridges while the hidden cells' error falls; EM carries on along the way, so the search is nearly free. */
export async function chooseRidge(context: Context, folds: Fold[], fits: GaussianFit[]): Promise<number> {
  const truth = truthOf(folds);
  let tried = 0;
  const errorAt = async (ridge: number, steps: number) => {
    context.progress("choosing the ridge", tried++, RIDGES.length);
    const fills = [];
    for (const fit of fits) {
      for (let step = 0; step < steps; step++) fit.step(ridge);
      fit.refill();
      fills.push(await fit.fills());
    }
    return distance(atHidden(folds, fills), truth);
  };
  // With many gaps EM settles slowly, and a rung must not be blamed for the one before it.
  const { rows, variables, gapColumns } = fits[0].matrix;
  const steps = gapColumns.length > 0.25 * rows * variables || rows < 10 * variables ? 2 : 1;
  const first = RIDGES.indexOf(FIRST_RIDGE);
  let best = { rung: first, error: await errorAt(FIRST_RIDGE, 2 * steps) };
  for (const direction of [-1, 1]) {
    if (best.rung !== first) break;
    for (let rung = first + direction; rung in RIDGES; rung += direction) {
      const error = await errorAt(RIDGES[rung], steps);
      if (error > best.error) break;
      best = { rung, error };
    }
  }
  return RIDGES[best.rung];
}

/** A row that fits badly has larger errors; this many average cells temper what its own cells say. */
const TEMPER = 4;

/** A Gaussian's fills; and on request each row's squared distance, and the fills' variances before and after that scales them. */
export async function conditionRows(backend: Backend, precision: Float32Array, matrix: Matrix, withVariances: boolean) {
  const perGap = () => new Float32Array(matrix.gapColumns.length);
  const [fills, distances] = [perGap(), new Float32Array(matrix.rows)];
  const [variances, plainVariances] = withVariances ? [perGap(), perGap()] : [];
  await forEachBlock(backend, matrix, true, async (block) => {
    const pairs = pairRows(backend, matrix, block);
    const own = withVariances ? backend.allocate(block.gaps) : undefined;
    condition(backend, pairs, backend.upload(precision), { fills: true, scores: withVariances, variances: own });
    fills.set(await backend.read(block.fills), block.firstGap);
    if (!own) return;
    plainVariances!.set(await backend.read(own), block.firstGap);
    const states = await backend.read(pairs.states);
    for (let row = 0; row < block.rows; row++)
      distances[block.firstRow + row] = states[STATE.length * row + STATE.distance];
  });
  if (variances) {
    forEachGap(matrix, (gap, row) => {
      variances[gap] =
        ((TEMPER + distances[row]) / (TEMPER + matrix.variables - gapsIn(matrix, row))) * plainVariances![gap];
    });
  }
  return { fills, distances, variances, plainVariances };
}
