// The repeated-measures model: means by arm and visit, and one unstructured covariance. It is kept as each visit's
// regression on the earlier ones, which drop-out leaves estimable in closed form. It is small, and runs on the host in f64.
import { leastSquares, solveBackward } from "../math/linear.ts";
import { dot, range } from "../math/statistics.ts";
import type { Assumption } from "../plan/options.ts";
import type { Random } from "../random.ts";

export interface Patient {
  arm: number;
  /** NaN at a missed visit. */
  scores: Float64Array;
  /** The last visit with a score; -1 if there is none. */
  last: number;
}

export interface Repeated {
  means: Float64Array[];
  /** For each visit, the coefficients of the earlier ones, and the residual deviation. */
  slopes: Float64Array[];
  sigmas: number[];
}

/** A patient's scores with the gaps before their last visit filled, and directions that span those fills' covariance. */
interface Bridged {
  scores: Float64Array;
  spreads: Float64Array[];
}

/** Gaps before the last visit are missing at random, whatever is assumed of drop-out. With `random` they are drawn. */
export function bridge({ arm, scores, last }: Patient, { means, slopes, sigmas }: Repeated, random?: Random): Bridged {
  const gaps = range(last + 1).filter((t) => Number.isNaN(scores[t]));
  if (gaps.length === 0) return { scores, spreads: [] };
  const centred = scores.map((score, t) => (Number.isNaN(score) ? 0 : score - means[arm][t]));
  const design = range(last + 1).map((t) =>
    gaps.map((gap) => (gap === t ? 1 : gap < t ? -slopes[t][gap] : 0) / sigmas[t]),
  );
  const { factor, coefficients } = leastSquares(
    design,
    range(last + 1).map((t) => (dot(slopes[t], centred) - centred[t]) / sigmas[t]),
  );
  const noise =
    random &&
    solveBackward(
      factor,
      gaps.map(() => random.normal()),
    );
  const place = (base: Float64Array, valueAt: (i: number) => number) =>
    base.map((value, t) => (gaps.includes(t) ? valueAt(gaps.indexOf(t)) : value));
  const spreads = random
    ? []
    : gaps.map((gap) =>
        solveBackward(
          factor,
          gaps.map((other) => Number(other === gap)),
        ),
      );
  return {
    scores: place(scores, (i) => means[arm][gaps[i]] + coefficients[i] + (noise?.[i] ?? 0)),
    spreads: spreads.map((spread) => place(new Float64Array(scores.length), (i) => spread[i])),
  };
}

/** The maximum-likelihood model given the bridged scores or, with `random`, a draw from its posterior. */
function estimate(patients: Patient[], bridged: Bridged[], arms: number, random?: Random): Repeated {
  const visits = patients[0].scores.length;
  const model: Repeated = { means: range(arms).map(() => new Float64Array(visits)), slopes: [], sigmas: [] };
  const rowOf = (arm: number, scores: Float64Array) =>
    Float64Array.of(...range(arms).map((each) => Number(each === arm)), ...scores);
  const rows = patients.map(({ arm }, i) => [
    rowOf(arm, bridged[i].scores),
    ...bridged[i].spreads.map((spread) => rowOf(-1, spread)),
  ]);
  for (let t = 0; t < visits; t++) {
    const present = rows.filter((_, i) => patients[i].last >= t);
    const design = present.flat();
    const { factor, coefficients, residuals } = leastSquares(
      design,
      design.map((row) => row[arms + t]),
      arms + t,
    );
    const sigma =
      Math.sqrt(dot(residuals, residuals) / (random?.chiSquare(present.length - arms - t) ?? present.length)) || 1e-9;
    if (random)
      solveBackward(
        factor,
        coefficients.map(() => sigma * random.normal()),
      ).forEach((step, k) => (coefficients[k] += step));
    model.slopes.push(coefficients.slice(arms));
    model.sigmas.push(sigma);
    model.means.forEach((means, arm) => (means[t] = coefficients[arm] + dot(model.slopes[t], means)));
  }
  return model;
}

const hasHoles = (patients: Patient[]) =>
  patients.some(({ scores, last }) => scores.subarray(0, last + 1).some(Number.isNaN));

/** By EM, which takes one step if every gap is a drop-out. Scores are expected to be standardised. */
export function fitRepeated(patients: Patient[], arms: number) {
  let model = estimate(
    patients,
    patients.map(({ scores }) => ({ scores: scores.map((score) => score || 0), spreads: [] })),
    arms,
  );
  let [iterations, converged] = [1, !hasHoles(patients)];
  for (; !converged && iterations < 1000; iterations++) {
    const old = model;
    model = estimate(
      patients,
      patients.map((patient) => bridge(patient, old)),
      arms,
    );
    converged = [...model.means, ...model.slopes].every((row, k) =>
      row.every((value, t) => Math.abs(value - [...old.means, ...old.slopes][k][t]) < 1e-8),
    );
  }
  return { model, iterations, converged };
}

/** A draw from the posterior: exact under pure drop-out, else after a few Gibbs steps from the last draw. */
export function drawRepeated(patients: Patient[], previous: Repeated, random: Random): Repeated {
  let model = previous;
  for (let step = hasHoles(patients) ? 4 : 1; step > 0; step--) {
    const current = model;
    model = estimate(
      patients,
      patients.map((patient) => bridge(patient, current, random)),
      current.means.length,
      random,
    );
  }
  return model;
}

/** The mean profile that a patient follows under an assumption (Carpenter, Roger and Kenward 2013). */
function profile({ arm, last }: Patient, { means }: Repeated, reference: number, assumption: Assumption): Float64Array {
  const [own, theirs] = [means[arm], means[reference]];
  if (assumption === "mar" || assumption === "cr") return assumption === "mar" ? own : theirs;
  const kept = assumption === "cir" && last >= 0 ? own[last] - theirs[last] : 0;
  return own.map((value, t) => (t <= last ? value : theirs[t] + kept));
}

/** Carries bridged scores on past drop-out. `noise` has a standard normal for each visit; without it, conditional means. */
export function continueScores(
  patient: Patient,
  scores: Float64Array,
  model: Repeated,
  reference: number,
  assumption: Assumption,
  noise?: number[],
) {
  const means = profile(patient, model, reference, assumption);
  const centred = scores.map((score, t) => score - means[t]);
  for (let t = patient.last + 1; t < scores.length; t++)
    centred[t] = dot(model.slopes[t], centred) + model.sigmas[t] * (noise?.[t] ?? 0);
  return centred.map((value, t) => value + means[t]);
}
