// Limits that a file states: in cells such as <LOD and <0.5, in a column of limits, or in a row of them.
import { range } from "../math/statistics.ts";
import { selectColumn } from "../table/select.ts";
import { parseNumber } from "../table/table.ts";
import { limitsExplainGaps } from "./limits.ts";
import { LIMIT_NAME } from "./names.ts";
import type { PlanOptions } from "./options.ts";
import type { Plan } from "./plan.ts";
import type { Survey } from "./survey.ts";

/** CRP_LOD holds the limits of CRP. */
const PAIRED = /^(?:(.+?)[\W_]+l?lo[dq]|l?lo[dq][\W_]+(.+))$/i;

/** For each column that holds another's limits, that other. */
export function pairedLimits(names: string[]): Map<number, number> {
  const pairs = new Map<number, number>();
  names.forEach((name, j) => {
    const found = /lo[dq]/i.test(name) && PAIRED.exec(name.trim());
    if (found && names.includes(found[1] ?? found[2])) pairs.set(j, names.indexOf(found[1] ?? found[2]));
  });
  return pairs;
}

/** Puts each column's stated limit in the plan, if the limits explain its gaps. */
export function findLimits(plan: Plan, survey: Survey, options: PlanOptions): void {
  const data = range(plan.columns.length).filter((j) => plan.columns[j].role === "number");
  for (const [j, limit] of options.detectionLimit === "off" ? [] : limitsOf(plan, survey, data, options))
    plan.columns[j].limit = limit;
}

function limitsOf(plan: Plan, survey: Survey, data: number[], options: PlanOptions): Map<number, number | string> {
  const { names, labels, sample, facts } = survey;
  const shared = options.limit
    ? selectColumn(names, options.limit, "--limit")
    : names.findIndex(
        (name, j) => plan.columns[j].role === "annotation" && facts[j].count > 0 && LIMIT_NAME.test(name.trim()),
      );
  const row = labels.find((cells) => LIMIT_NAME.test(cells[0]));
  const found = new Map<number, number | string>();
  // In records one column of limits can be meant for only one measurement.
  const gappy = data.filter((j) => facts[j].count < survey.rows);
  if (shared >= 0 && (plan.kind === "matrix" || options.limit || gappy.length === 1))
    for (const j of plan.kind === "matrix" ? data : gappy) found.set(j, names[shared]);
  for (const j of row ? data : []) {
    const limit = parseNumber(row![j], sample.table.decimalComma);
    if (Number.isFinite(limit)) found.set(j, limit);
  }
  for (const [limits, j] of pairedLimits(names)) if (data.includes(j)) found.set(j, names[limits]);
  if (options.limit || found.size === 0) return found;
  const pairs = [...found].flatMap(([j, limit]) => {
    const column = typeof limit === "string" ? names.indexOf(limit) : -1;
    return range(sample.table.rows).map((i): [number, number] => [
      sample.number(i, j),
      column < 0 ? Number(limit) : sample.number(i, column),
    ]);
  });
  if (limitsExplainGaps(pairs.filter(([value, limit]) => Number.isFinite(value + limit) && value !== 0))) return found;
  if (gappy.length > 0)
    plan.doubts.push(
      "The file has values below its own detection limits, so its gaps were not taken to lie there. --limit COLUMN says that they do.",
    );
  return new Map();
}

/** Settles what gaps mean: a limit that the file states outweighs one that is inferred, and an option outweighs both. */
export async function planLimits(plan: Plan, survey: Survey, options: PlanOptions): Promise<void> {
  const { columns, gaps, reasons } = plan;
  const { detectionLimit = "auto" } = options;
  const settle = (meaning: Plan["gaps"]["meaning"], reason: string) =>
    void ([gaps.meaning, reasons.gaps] = [meaning, reason]);
  if (detectionLimit === "off") return settle("random", "--detection-limit off says so");
  const data = range(columns.length).filter((j) => columns[j].role === "number");
  const censored = data.filter((j) => survey.facts[j].censored);
  if (data.some((j) => columns[j].limit !== undefined)) settle("stated limits", "the file gives the limits");
  else if (censored.length > 0) settle("stated limits", "cells such as <LOD or <0.5 say so");
  else if (detectionLimit === "on" && gaps.meaning === "random")
    settle("detection limit", "--detection-limit on says so");

  const bounded = plan.samples !== "columns" && (gaps.meaning === "own limits" || censored.length > 0) ? data : [];
  if (bounded.length === 0) return;
  const lowest = bounded.map(() => Infinity);
  await survey.forEachRow((cells, row) =>
    bounded.forEach((j, k) => {
      const value = cells.number(row, j);
      if (value < lowest[k] && (value !== 0 || !gaps.zeros)) lowest[k] = value;
    }),
  );
  bounded.forEach((j, k) => Number.isFinite(lowest[k]) && (columns[j].lowest = lowest[k]));
}
