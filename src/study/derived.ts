// Fills that keep a derived column true to its inputs.
import type { AddedRow } from "../table/changes.ts";
import type { Filled } from "../table/frame.ts";
import { evaluate, type Relation, solveFor } from "../table/relations.ts";
import { snapperOf } from "../table/types.ts";
import type { Study } from "./study.ts";

/** Ends the noise of binary fractions. */
const tidy = (value: number) => Number(value.toFixed(10)) + 0;

/**
 * The order in which a row's `open` cells are worked out, each from one relation. Where a relation has several, its
 * first inputs keep their fills.
 */
function stepsFor(relations: Relation<number>[], open: Set<number>): { relation: Relation<number>; column: number }[] {
  const steps = [];
  for (;;) {
    const pending = relations
      .map((relation) => ({ relation, left: [...relation.inputs, relation.column].filter((j) => open.has(j)) }))
      .filter(({ left }) => left.length > 0);
    if (pending.length === 0) return steps;
    const { relation, left } = pending.find((each) => each.left.length === 1) ?? pending[0];
    if (left.length === 1) steps.push({ relation, column: left[0] });
    open.delete(left[0]);
  }
}

export function holdToRelations(
  { plan, cells }: Study,
  { starts, columns, values, draws = [] }: Filled,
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
  if (relations.length === 0) return;
  const snappers = plan.columns.map(snapperOf);
  for (let row = 0; row < starts.length - 1; row++) {
    const indexOf = new Map<number, number>();
    for (let i = starts[row]; i < starts[row + 1]; i++) if (!Number.isNaN(values[i])) indexOf.set(columns[i], i);
    const known = (j: number) => cells.number(row < rows ? row : added[row - rows].copies(j), j);
    for (const { relation, column } of stepsFor(relations, new Set(indexOf.keys()))) {
      const { natural, low = natural ? 0 : -Infinity, high = Infinity } = plan.columns[column];
      const { factor, decimals } = relation;
      for (const version of [values, ...draws]) {
        const valueOf = (j: number) => (indexOf.has(j) ? version[indexOf.get(j)!] : known(j));
        const [inputs, place] = [relation.inputs.map(valueOf), relation.inputs.indexOf(column)];
        const value =
          place < 0 ? evaluate(relation, inputs) : solveFor(relation, place, inputs, valueOf(relation.column));
        if (place < 0 && Number.isFinite(value))
          version[indexOf.get(column)!] =
            factor !== undefined && decimals !== undefined ? Number(value.toFixed(decimals)) : tidy(value);
        // An input that the relation would make impossible keeps its fill.
        else if (Number.isFinite(value) && value >= low && value <= high)
          version[indexOf.get(column)!] =
            snappers[column]?.(value) ?? (factor === undefined ? tidy(value) : Number(value.toPrecision(7)));
      }
    }
  }
}
