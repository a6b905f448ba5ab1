// Readies a frame for a method: which rows and features take part, on what scale, and along which axis.
import { InputError } from "../errors.ts";
import { mean, range, thin } from "../math/statistics.ts";
import type { Matrix } from "../matrix.ts";
import { GaussianFit } from "../methods/gaussian/fit.ts";
import { holdOut } from "../methods/holdout.ts";
import type { Context } from "../methods/method.ts";
import type { Shifts } from "../routines/scale.ts";
import type { Frame } from "../table/frame.ts";
import * as scaling from "../table/scaling.ts";
import { hasKnown, summarise, type Summary } from "../table/summary.ts";
import { listSome } from "../table/table.ts";
import type { Session } from "./session.ts";
import { logCandidates } from "./traits.ts";

export interface Purpose {
  /** The table's columns, which --bounds names. */
  names: string[];
  /** Rows that are filled but not fitted. */
  outOfFit?: Set<number>;
  saving?: boolean;
  /** Round fills to the digits that mean something, for a file. */
  rounded?: boolean;
}

export interface Prepared {
  scales: scaling.Scale[];
  /** On the model's scale, and on the table's. */
  summaries: Summary[];
  raw: Summary[];
  /** The frame's rows in the matrix's order: the first `fitted` of them are fitted. */
  order: number[];
  fitted: number;
  emptyRows: number[];
  alongRows: boolean;
  oneUnit: boolean;
  choices: string[];
}

export function contextFor(session: Session, scales: scaling.Scale[], oneUnit: boolean, saving = false): Context {
  const back = scaling.restorer(scales.filter(({ kind }) => kind === "modelled"));
  const restore = (z: number, _: number, j: number) => back(z, j);
  return { ...session, scaling: scaling.scalingOf(scales), oneUnit, intensities: false, saving, restore };
}

/** A quick Gaussian fit's mean absolute error on hidden cells, in each feature's raw deviations. */
async function trialError(matrix: Matrix, context: Context, deviations: number[]): Promise<number> {
  const errors = [];
  for (const { matrix: trial, gaps, truth } of await holdOut(matrix, context)) {
    const fit = new GaussianFit(context, trial);
    for (let step = 0; step < 5; step++) fit.step(Math.min(0.1, (0.05 * matrix.variables) / matrix.rows + 1e-4));
    const fills = await fit.fills();
    for (const [i, gap] of gaps.entries()) {
      const j = trial.gapColumns[gap];
      errors.push(Math.abs(context.restore(fills[gap], 0, j) - context.restore(truth[i], 0, j)) / deviations[j]);
    }
  }
  return mean(errors);
}

/** Skewed data are nearly always better logged; hidden cells catch those that are not, such as exact sums. */
async function logHelps(
  frame: Frame,
  rows: number[],
  raw: Summary[],
  shifts: Shifts,
  session: Session,
): Promise<boolean> {
  const sample = thin(rows.length, 3000).map((i) => rows[i]);
  const { host } = session.backend;
  const own = await summarise(host, frame, { rows: sample });
  const errors = [];
  for (const tried of [shifts, raw.map(() => null)]) {
    const scales = scaling.chooseScales(
      own,
      await summarise(host, frame, { rows: sample, shifts: tried }),
      tried,
      false,
    );
    const deviations = scaling.modelledIn(scales).map((j) => own[j].deviation);
    if (deviations.length === 0) return true;
    const trial = async () =>
      trialError(
        await scaling.standardise(host, frame, scales, sample),
        contextFor(session, scales, false),
        deviations,
      );
    errors.push(await session.backend.scope(trial));
  }
  return !(errors[1] < 0.9 * errors[0]);
}

function chooseAxis(frame: Frame, rows: number, features: number, { settings }: Session, { saving }: Purpose): boolean {
  const { variables = "auto", method, etaKnown, updater } = settings;
  const fixed = !frame.isMatrix
    ? "a mixed or long table"
    : saving
      ? "a saved or streamed model"
      : etaKnown
        ? "denoising"
        : /^(mean|locf)$/.test(method) && method;
  if (variables === "rows" && fixed)
    throw new InputError(`--variables rows does not go with ${fixed}, whose variables are always the columns`);
  return variables === "rows" || (variables === "auto" && !fixed && typeof updater !== "function" && rows < features);
}

export async function prepare(frame: Frame, session: Session, purpose: Purpose): Promise<Prepared> {
  const { settings } = session;
  const { host } = session.backend;
  let summaries = await summarise(host, frame);
  let inFit = range(frame.rows);
  if (purpose.outOfFit?.size && purpose.outOfFit.size < frame.rows - 1) {
    inFit = inFit.filter((row) => !purpose.outOfFit!.has(row));
    summaries = await summarise(host, frame, { rows: inFit });
  }
  const varying = range(summaries.length).filter((j) => summaries[j].most > summaries[j].least);
  const rows = inFit.filter((row) => hasKnown(frame, row, varying));
  const isFitted = new Uint8Array(frame.rows);
  for (const row of rows) isFitted[row] = 1;
  const others = rows.length < frame.rows ? range(frame.rows).filter((row) => !isFitted[row]) : [];

  const choices: string[] = [];
  const alongRows = chooseAxis(frame, rows.length, varying.length, session, purpose);
  if (alongRows)
    choices.push(
      `The ${rows.length} rows are the variables${settings.variables === "rows" ? "" : ", as they are the shorter axis"}.`,
    );
  let shifts = logCandidates(frame, rows, summaries, settings);
  const tried = settings.method === "auto" && settings.log !== "on" && !alongRows && varying.length <= 300;
  if (tried && shifts.some((shift) => shift !== null) && !(await logHelps(frame, rows, summaries, shifts, session)))
    shifts = shifts.map(() => null);
  const logged = [...new Set(frame.features.filter((_, j) => shifts[j] !== null).map(({ name }) => name))];
  if (logged.length > 0) {
    const which = logged.length === varying.length ? "The values are" : `${listSome(logged)}:`;
    choices.push(`${which} modelled on a log scale${settings.log === "on" ? "" : ", being positive and skewed"}.`);
  }

  const shifted = logged.length > 0 ? await summarise(host, frame, { rows, shifts }) : summaries;
  const oneUnit =
    frame.isMatrix &&
    (logged.length === 0 || logged.length >= new Set(varying.map((j) => frame.features[j].name)).size) &&
    scaling.inOneUnit(shifted);
  const natural = scaling.chooseScales(summaries, shifted, shifts, alongRows && oneUnit);
  if (settings.method === "auto") scaling.keepNatural(natural, summaries, oneUnit);
  const scales = scaling.applyBounds(natural, scaling.parseBounds(settings, frame, purpose.names));
  const emptyRows = others.filter((row) => !hasKnown(frame, row));
  return {
    scales,
    summaries: shifted,
    raw: summaries,
    order: rows.concat(others),
    fitted: rows.length,
    emptyRows,
    alongRows,
    oneUnit,
    choices,
  };
}
