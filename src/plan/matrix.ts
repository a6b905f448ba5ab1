// A matrix's one scale, its zeros, the axis of its samples, and what its gaps mean.
import { InputError } from "../errors.ts";
import { extent, range, thin } from "../math/statistics.ts";
import { type Frame, valueAt } from "../table/frame.ts";
import { listSome } from "../wording.ts";
import { allKnown, type Glimpse, glimpseOf, levelShare, turned } from "./glimpse.ts";
import { judgeGaps } from "./limits.ts";
import { FLAG_NAME, PROTEIN_ID_NAME } from "./names.ts";
import type { PlanOptions } from "./options.ts";
import type { GapMeaning, Plan } from "./plan.ts";
import type { Recognised } from "./profiles.ts";
import { type Ends, judgeZeros, naturalBounds, shiftFor, wantsLog } from "./scale.ts";
import type { Survey } from "./survey.ts";

/** The axis whose levels explain this share of the variance has the features. */
const FEATURE_SHARE = 0.5;
const LEVEL_CELLS = 2000;

export interface Matrix {
  /** As it is stored, or for a long one with its features in rows. */
  glimpse: Glimpse;
  rows: number;
  columns: number;
  hasGaps: boolean;
}

/** Values from all over their range, whatever order they come in. */
function someOf(values: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return thin(sorted.length, 1000).map((i) => sorted[i]);
}

function findSamples(glimpse: Glimpse, { rows, columns }: Matrix): "rows" | "columns" {
  const part = glimpseOf(glimpse.length, glimpse[0].length, (row, j) => glimpse[row][j], LEVEL_CELLS);
  const [byRow, byColumn] = [levelShare(part), levelShare(turned(part))];
  // Samples that are few may differ much in level, as a dilution does, so the shorter axis has the benefit of the doubt.
  if (rows >= columns) return byColumn > FEATURE_SHARE && byColumn > 2 * byRow ? "rows" : "columns";
  return byRow > FEATURE_SHARE && byRow > 2 * byColumn ? "columns" : "rows";
}

function planZeros(
  plan: Plan,
  matrix: Matrix,
  ends: Ends,
  options: PlanOptions,
  profile: Recognised | undefined,
  declared: boolean,
) {
  const { zeros = "auto" } = options;
  const settle = (areGaps: boolean, reason: string) => {
    plan.gaps.zeros = areGaps;
    plan.reasons.zeros = reason;
  };
  if (zeros !== "auto") return settle(zeros === "gaps", `--zeros ${zeros} says so`);
  if (ends.least !== 0) return;
  if (profile?.zeros) return settle(true, `${profile.tool} writes 0 where it has no intensity`);
  const inRows = plan.samples ? plan.samples === "rows" : matrix.rows < matrix.columns;
  const verdict = judgeZeros(inRows ? matrix.glimpse : turned(matrix.glimpse));
  if (verdict === "gaps") return settle(true, "all other values lie far above it");
  settle(false, "other values come close to it");
  if (verdict === "values") return;
  const question = 'may mean "not detected" or be true zeros: say which with --zeros gaps or --zeros values';
  if (!matrix.hasGaps && !declared) throw new InputError(`there are no gaps, but there are zeros, which ${question}`);
  plan.doubts.push(`Zeros were taken as values. They ${question}.`);
}

/** Completes a plan whose data columns are settled. */
export function planMatrix(
  plan: Plan,
  survey: Survey,
  matrix: Matrix,
  options: PlanOptions,
  profile?: Recognised,
): void {
  const { hints } = survey.sample.table;
  const data = range(plan.columns.length).filter((j) => plan.columns[j].role === "number");
  const known = data.map((j) => survey.facts[j]).filter(({ count }) => count > 0);
  const ends = {
    least: extent(known.map(({ least }) => least)).least,
    most: extent(known.map(({ most }) => most)).most,
  };
  if (!hints.sparse || options.zeros) planZeros(plan, matrix, ends, options, profile, Boolean(hints.data));
  let { glimpse } = matrix;
  if (plan.gaps.zeros && ends.least === 0) {
    glimpse = glimpse.map((row) => row.map((value) => value || NaN));
    ends.least = Number.MIN_VALUE;
  }

  const { log = "auto" } = options;
  if (log === "on" && ends.least < 0)
    throw new InputError(
      `--log on: there are negative values in ${listSome(data.filter((j) => survey.facts[j].least < 0).map((j) => survey.names[j]))}`,
    );
  const values = ends.least < 0 ? [] : someOf(allKnown(glimpse));
  const logged = log === "auto" ? wantsLog(values, ends, true) : log === "on";
  const shift = logged ? shiftFor(values, ends) : undefined;
  plan.scale = logged ? "log" : "linear";
  plan.reasons.scale =
    log !== "auto"
      ? `--log ${log} says so`
      : logged
        ? "they are positive and skewed, as raw intensities are"
        : "they are not skewed like raw intensities";
  const natural = naturalBounds(ends);
  for (const j of data) {
    plan.columns[j].shift = shift;
    plan.columns[j].natural = natural;
  }

  if (logged) glimpse = glimpse.map((row) => row.map((value) => Math.log(value + shift!)));
  plan.samples ??= findSamples(glimpse, matrix);
  const { meaning, reason } = judgeGaps(plan.samples === "rows" ? turned(glimpse) : glimpse, logged);
  plan.gaps.meaning = meaning;
  plan.reasons.gaps = reason;
  const marksRows = (name: string) => FLAG_NAME.test(name) || PROTEIN_ID_NAME.test(name);
  const flags = range(survey.names.length).filter(
    (j) => plan.columns[j].role !== "number" && marksRows(survey.names[j].trim()),
  );
  if (flags.length > 0) plan.flags = flags;
}

/** Whether a frame that has lost further cells, as in an evaluation, has them missing on a detection curve. */
export function gapMeaningOf(plan: Plan, frame: Frame, { detectionLimit = "auto" }: PlanOptions): GapMeaning {
  if (detectionLimit !== "auto" || plan.kind === "records")
    return detectionLimit === "on" ? "detection limit" : "random";
  const { shift } = frame.features[0];
  const glimpse = glimpseOf(frame.rows, frame.features.length, (row, j) =>
    shift === undefined ? valueAt(frame, row, j) : Math.log(valueAt(frame, row, j) + shift),
  );
  const { meaning } = judgeGaps(plan.samples === "rows" ? turned(glimpse) : glimpse, shift !== undefined);
  return meaning === "random" ? meaning : "detection limit";
}
