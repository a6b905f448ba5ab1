// Fills that keep a derived column true to its inputs.
import { clamp } from "../math/statistics.ts";
import type { PlannedColumn } from "../plan/plan.ts";
import type { AddedRow } from "../table/changes.ts";
import type { Filled } from "../table/frame.ts";
import { evaluate, type Relation, solveFor } from "../table/relations.ts";
import { snapperOf } from "../table/types.ts";
import type { Study } from "./study.ts";

/** Relations that share inputs are met in turn, which closes in on values that suit all. */
const MOST_PASSES = 60;

/** Ends the noise of binary fractions. */
const tidy = (value: number) => Number(value.toFixed(10)) + 0;

/**
 * The order in which a row's `open` cells are worked out, each from one relation. Where a relation has several, its
 * first inputs keep their fills; until that happens, what is worked out is `certain`.
 */
function stepsFor(relations: Relation<number>[], open: Set<number>) {
  const steps = [];
  for (let certain = true; ;) {
    const pending = relations
      .map((relation) => ({ relation, left: [...relation.inputs, relation.column].filter((j) => open.has(j)) }))
      .filter(({ left }) => left.length > 0);
    if (pending.length === 0) return steps;
    const { relation, left } = pending.find((each) => each.left.length === 1) ?? pending[0];
    certain &&= left.length === 1;
    if (left.length === 1) steps.push({ relation, column: left[0], certain });
    open.delete(left[0]);
  }
}

function exactValue(relation: Relation<number>, column: number, row: number[]): number {
  const [inputs, place] = [relation.inputs.map((j) => row[j]), relation.inputs.indexOf(column)];
  return place < 0 ? evaluate(relation, inputs) : solveFor(relation, place, inputs, row[relation.column]);
}

/** The standard error that a cell has from the others in its relation. */
function errorOf(
  relation: Relation<number>,
  column: number,
  row: number[],
  errorIn: (column: number) => number,
): number {
  const moves = [relation.column, ...relation.inputs]
    .filter((j) => j !== column)
    .map((j) => exactValue(relation, column, row.with(j, row[j] + errorIn(j))) - exactValue(relation, column, row));
  return Number(Math.hypot(...moves).toPrecision(4));
}

/** Sets one cell of `row` as the relation has it, or as near as the column allows. Returns whether that was near enough. */
function workOut(
  relation: Relation<number>,
  column: number,
  row: number[],
  planned: PlannedColumn,
  certain: boolean,
): boolean {
  const { factor, decimals, ranges } = relation;
  const [value, place] = [exactValue(relation, column, row), relation.inputs.indexOf(column)];
  if (!Number.isFinite(value)) return true;
  const { natural, low = natural ? 0 : -Infinity, high = Infinity } = planned;
  const held = certain ? value : clamp(place < 0 ? value : clamp(value, ranges[place][0], ranges[place][1]), low, high);
  if (place >= 0)
    row[column] = snapperOf(planned)?.(held) ?? (factor === undefined ? tidy(held) : Number(held.toPrecision(7)));
  else row[column] = factor !== undefined && decimals !== undefined ? Number(held.toFixed(decimals)) : tidy(held);
  return holds(relation, row);
}

function holds(relation: Relation<number>, row: number[]): boolean {
  const { inputs, column, factor, decimals } = relation;
  const rounding =
    factor === undefined || decimals === undefined ? 1e-6 * (1 + Math.abs(row[column])) : 0.501 / 10 ** decimals;
  return !(
    Math.abs(
      evaluate(
        relation,
        inputs.map((j) => row[j]),
      ) - row[column],
    ) > rounding
  );
}

/** What one cell could not take up goes to the row's other `open` ones. */
function repair(relations: Relation<number>[], open: Set<number>, row: number[], columns: PlannedColumn[]): void {
  for (let pass = 0; pass < MOST_PASSES && !relations.every((relation) => holds(relation, row)); pass++) {
    relations.forEach((relation, r) => {
      if (holds(relation, row)) return;
      const inputs = relation.inputs.filter((j) => open.has(j));
      // Each relation starts from another input, and halfway they swap, as only one way round converges.
      const first = (r + Number(pass >= MOST_PASSES / 2)) % (inputs.length || 1);
      const order = [
        ...(open.has(relation.column) ? [relation.column] : []),
        ...inputs.slice(first),
        ...inputs.slice(0, first),
      ];
      order.some((column) => workOut(relation, column, row, columns[column], false));
    });
  }
}

export function holdToRelations(
  { plan, cells }: Study,
  { starts, columns, values, errors, draws = [] }: Filled,
  added: AddedRow[],
): void {
  const { names, rows } = cells.table;
  const relations = (plan.derived ?? [])
    .map((own) => ({
      ...own,
      column: names.indexOf(own.column),
      inputs: own.inputs.map((name) => names.indexOf(name)),
    }))
    .filter(({ column, inputs }) => Math.min(column, ...inputs) >= 0);
  const involved = new Set(relations.flatMap(({ column, inputs }) => [column, ...inputs]));
  const own = names.map(() => NaN);
  for (let row = 0; involved.size > 0 && row < starts.length - 1; row++) {
    const indexOf = new Map<number, number>();
    for (let i = starts[row]; i < starts[row + 1]; i++)
      if (involved.has(columns[i]) && !Number.isNaN(values[i])) indexOf.set(columns[i], i);
    if (indexOf.size === 0) continue;
    for (const j of involved) own[j] = cells.number(row < rows ? row : added[row - rows].copies(j), j);
    // A trial's outcome is what its model made it.
    const free = [...indexOf.keys()].filter((j) => !plan.trial?.outcome.includes(j));
    const steps = stepsFor(relations, new Set(free));
    const open = new Set(free.filter((j) => !steps.some(({ column, certain }) => certain && column === j)));
    const touched = relations.filter(({ column, inputs }) => [column, ...inputs].some((j) => open.has(j)));
    for (const version of [values, ...draws]) {
      for (const [j, index] of indexOf) own[j] = version[index];
      for (const { relation, column, certain } of steps) workOut(relation, column, own, plan.columns[column], certain);
      repair(touched, open, own, plan.columns);
      for (const [j, index] of indexOf) version[index] = own[j];
      for (const { relation, column, certain } of errors && version === values ? steps : [])
        if (certain)
          errors![indexOf.get(column)!] = errorOf(relation, column, own, (j) => errors![indexOf.get(j)!] ?? 0);
    }
  }
}
