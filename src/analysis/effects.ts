// The treatment effect at the last visit: ANCOVA on baseline, pooled over draws.
import { leastSquares, solve } from "../math/linear.ts";
import { dot, range } from "../math/statistics.ts";
import { pool, type Pooled } from "./pool.ts";

export interface Effect extends Pick<Pooled, "estimate" | "standardError" | "df" | "p" | "low" | "high"> {
  /** The ANCOVA estimate on the conditional means, which has no Monte Carlo error. */
  conditionalMean: number;
  /** The shift of this arm's fills after drop-out at which p crosses 0.05; null if none does. */
  tippingDelta: number | null;
}

/** The patients that the analysis takes. */
export interface Analysed {
  arms: number[];
  dropped: boolean[];
  reference: number;
  armCount: number;
}

/** A completed table's first and last visits, for those patients. */
export type Ends = [baseline: number[], final: number[]];

const LEVEL = 0.05;

/** The estimate and its variance for an arm, as functions of a further shift of that arm's drop-outs. */
function ancova({ arms, dropped, reference, armCount }: Analysed, [baseline, final]: Ends, arm: number) {
  const design = arms.map((own, i) => [
    ...range(armCount).map((each) => Number(each === reference || each === own)),
    baseline[i],
  ]);
  const fit = leastSquares(design, final);
  const shift = leastSquares(
    design,
    arms.map((own, i) => Number(own === arm && dropped[i])),
  );
  const scale =
    solve(
      fit.factor,
      range(armCount + 1).map((k) => Number(k === arm)),
    )[arm] /
    (arms.length - armCount - 1);
  const [own, mixed, shifted] = [
    dot(fit.residuals, fit.residuals),
    dot(fit.residuals, shift.residuals),
    dot(shift.residuals, shift.residuals),
  ];
  return (delta: number) => ({
    estimate: fit.coefficients[arm] + delta * shift.coefficients[arm],
    variance: scale * Math.max(0, own + 2 * delta * mixed + delta ** 2 * shifted),
  });
}

/** The nearest shift, within 20 deviations, at which significance is lost or gained. */
function tip(significant: (delta: number) => boolean, deviation: number): number | null {
  const now = significant(0);
  for (let step = 1; step <= 200; step++) {
    for (const sign of [1, -1]) {
      let [near, far] = [step - 1, step].map((steps) => (sign * steps * deviation) / 10);
      if (significant(far) === now) continue;
      for (let halving = 0; halving < 20; halving++) {
        const middle = (near + far) / 2;
        if (significant(middle) === now) near = middle;
        else far = middle;
      }
      return far;
    }
  }
  return null;
}

export function treatmentEffect(
  analysed: Analysed,
  arm: number,
  means: Ends,
  draws: Ends[],
  given: { delta: number; deviation: number },
): Effect {
  const fits = draws.map((ends) => ancova(analysed, ends, arm));
  const pooledAt = (delta: number) => {
    const shifted = fits.map((fit) => fit(delta));
    const completeDf = analysed.arms.length - analysed.armCount - 1;
    return pool({
      estimates: shifted.map((each) => each.estimate),
      variances: shifted.map((each) => each.variance),
      completeDf,
    });
  };
  const { estimate, standardError, df, p, low, high } = pooledAt(0);
  const further = tip((delta) => pooledAt(delta).p < LEVEL, given.deviation);
  const conditionalMean = ancova(analysed, means, arm)(0).estimate;
  return {
    conditionalMean,
    estimate,
    standardError,
    df,
    p,
    low,
    high,
    tippingDelta: further === null ? null : given.delta + further,
  };
}
