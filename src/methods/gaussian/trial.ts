// An ensemble's members, fitted to a matrix with some cells hidden.
import { dot } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { atHidden, type Fold } from "../holdout.ts";
import type { Context } from "../method.ts";
import { svd } from "../svd.ts";
import { type Member, predictMembers, rowMeanMember } from "./ensemble.ts";
import type { GaussianFit } from "./fit.ts";
import { fitMixtures, type Mixture } from "./mixtures.ts";

export interface Cast {
  /** The number of components in each mixture, ascending. */
  sizes: number[];
  /** The mixture that is fitted first. If it plainly adds nothing to the Gaussian, there are no mixtures. */
  probe?: number;
  rowMean: boolean;
  lowRank: boolean;
}

export interface Trial {
  fold: Fold;
  precision: Float32Array;
  gaussian: Member;
  mixtures: (Member & { model: Mixture })[];
  rowMean?: Member;
  lowRank?: Member;
}

/** Mixtures are given up if the probe cannot take this share off the squared error. */
const LEAST_GAIN = 1e-3;

export const membersOf = ({ gaussian, mixtures, rowMean, lowRank }: Trial): Member[] =>
  [gaussian, ...mixtures, rowMean, lowRank].filter((member) => member !== undefined);

/** The least-squares slope of `errors` on `shifts`, and its standard error. */
export function slopeOf(shifts: number[], errors: number[]): { slope: number; doubt: number } {
  const squares = dot(shifts, shifts);
  const slope = dot(shifts, errors) / squares;
  const scores = shifts.map((shift, i) => shift * (errors[i] - slope * shift));
  return { slope, doubt: Math.sqrt(dot(scores, scores)) / squares };
}

/** Takes the slope two standard errors high, so that a few hidden cells never rule a member out. */
function addsNothing(fold: Fold, base: Member, other: Member): boolean {
  const [own, theirs] = [base, other].map(({ fills }) => atHidden([fold], [fills]));
  const shifts = theirs.map((fill, i) => fill - own[i]);
  const errors = fold.truth.map((value, i) => value - own[i]);
  const { slope, doubt } = slopeOf(shifts, errors);
  return (Math.max(0, slope) + 2 * doubt) ** 2 * dot(shifts, shifts) < LEAST_GAIN * dot(errors, errors);
}

/** As one member of a blend it need not settle fully. */
export const fitLowRank = (matrix: Matrix, context: Context) =>
  svd.fit(matrix, { ...context, settings: { ...context.settings, iterations: 20, tolerance: 5e-3 } });

/** `fit` is the fold's settled Gaussian. */
export async function runTrial(
  fold: Fold,
  fit: GaussianFit,
  cast: Cast,
  withVariances: boolean,
  context: Context,
): Promise<Trial> {
  const { backend } = context;
  const precision = await backend.read(fit.precision);
  const predict = async (wanted: (size: number) => boolean) => {
    const starts = [...cast.sizes.entries()].filter(([, size]) => wanted(size));
    const models = await fitMixtures(context, fit, starts, "fitting mixtures");
    const [gaussian, ...others] = await predictMembers(
      backend,
      { precision, mixtures: models },
      fold.matrix,
      withVariances,
    );
    return { gaussian, mixtures: others.map((member, k) => ({ ...member, model: models[k] })) };
  };
  const { gaussian, mixtures } = await predict((size) => size === (cast.probe ?? size));
  if (cast.probe && addsNothing(fold, gaussian, mixtures[0])) mixtures.pop();
  else if (cast.probe) mixtures.push(...(await predict((size) => size !== cast.probe)).mixtures);
  return {
    fold,
    precision,
    gaussian,
    mixtures: mixtures.sort((a, b) => a.model.components - b.model.components),
    rowMean: cast.rowMean ? rowMeanMember(fold.matrix, gaussian) : undefined,
    lowRank: cast.lowRank ? { ...gaussian, ...(await fitLowRank(fold.matrix, context)).prediction } : undefined,
  };
}
