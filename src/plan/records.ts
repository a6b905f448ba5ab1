// Each column of records: its scale.
import { InputError } from "../errors.ts";
import { leastSquares } from "../math/linear.ts";
import { deviation, range, skewness, thin } from "../math/statistics.ts";
import type { PlanOptions } from "./options.ts";
import type { Plan } from "./plan.ts";
import { naturalBounds, shiftFor, wantsLog } from "./scale.ts";
import { numbersIn, type Survey } from "./survey.ts";
import { planTypes } from "./types.ts";

/** Whole numbers from here up that never repeat, and all have as many digits, are no measurement. */
const LEAST_SERIAL = 1e6;
/** A column that the others give this exactly is a sum of them. */
const EXACT = 1e-3;
const MOST_SUMMED = 40;

/** Record and account numbers that no name gives away. */
export function isSerial(survey: Survey, column: number): boolean {
  const { least, most } = survey.facts[column];
  if (!(least >= LEAST_SERIAL) || String(least).length !== String(most).length) return false;
  const values = numbersIn(survey, column);
  const round = values.filter((value) => value % 100 === 0).length > values.length / 2;
  return values.length >= 20 && values.every(Number.isInteger) && new Set(values).size === values.length && !round;
}

/** Logarithms would take a sum or a multiple off its line. */
function inExactRelation({ sample }: Survey, numeric: number[], column: number): boolean {
  if (numeric.length > MOST_SUMMED) return false;
  const others = numeric.filter((j) => j !== column);
  const rows = thin(sample.table.rows, 400).filter((row) =>
    numeric.every((j) => Number.isFinite(sample.number(row, j))),
  );
  if (rows.length < 2 * numeric.length + 5) return false;
  const values = rows.map((row) => sample.number(row, column));
  const design = rows.map((row) => [1, ...others.map((j) => sample.number(row, j))]);
  return deviation(leastSquares(design, values).residuals) < EXACT * deviation(values);
}

export async function planRecords(plan: Plan, survey: Survey, options: PlanOptions): Promise<void> {
  const { columns } = plan;
  const { log = "auto", zeros } = options;
  const numeric = range(columns.length).filter((j) => columns[j].role === "number");
  if (zeros === "gaps") [plan.gaps.zeros, plan.reasons.zeros] = [true, "--zeros gaps says so"];
  const isLimited = (j: number) => survey.facts[j].censored || columns[j].limit !== undefined;
  // Rounding would lift a fill over its limit.
  await planTypes(
    plan,
    survey,
    numeric.filter((j) => !isLimited(j)),
  );
  for (const j of numeric) {
    const facts = survey.facts[j];
    // A trial's means and deltas need the fractions.
    if (options.arm && columns[j].type !== "binary" && !survey.sample.table.hints.integers?.includes(j))
      Object.assign(columns[j], { type: "continuous", values: undefined });
    if (log === "on" && facts.least < 0)
      throw new InputError(`--log on: column "${columns[j].name}" has negative values`);
    columns[j].natural = naturalBounds(facts);
    if (log === "off" || facts.least < 0 || !(facts.most > facts.least) || columns[j].type === "binary") continue;
    const values = numbersIn(survey, j).filter((value) => value !== 0 || !plan.gaps.zeros);
    // What has a detection limit is a concentration, and a linear model would put the values under it below 0.
    const limited = isLimited(j) && skewness(values) > 0;
    if (log === "on" || limited || (wantsLog(values, facts, false) && !inExactRelation(survey, numeric, j)))
      columns[j].shift = shiftFor(values, facts);
  }
  const logged = columns.filter(({ shift }) => shift !== undefined).length;
  plan.scale = "by column";
  plan.reasons.scale =
    log !== "auto"
      ? `--log ${log} says so`
      : logged > 0
        ? `${logged > 1 ? "those are" : "that is"} positive and skewed`
        : "none is skewed";
}
