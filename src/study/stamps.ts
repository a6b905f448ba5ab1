// Changes that are no fills: ADaM's mark on an imputed record, an added row's planned time, and rows that took no part.
import { range } from "../math/statistics.ts";
import type { Changes } from "../table/changes.ts";
import type { Study } from "./study.ts";

const MARK = "IMPUTED";

/** With `windows`, the row whose time an added one would repeat has only a day near the planned one. */
export function stamp({ plan, cells }: Study, changes: Changes, windows: boolean, marked: boolean): Changes {
  const { marks, outcome = [] } = (marked && plan.trial) || {};
  if (marks === undefined && !windows) return changes;
  const { rows } = cells.table;
  const [starts, cellsOf] = [[0], [] as number[][]];
  for (let row = 0; row < changes.starts.length - 1; row++) {
    const own = range(changes.starts[row + 1] - changes.starts[row]).map((i) =>
      [changes.columns, changes.values].map((part) => part[changes.starts[row] + i]),
    );
    if (marks !== undefined && own.some(([column, value]) => outcome.includes(column) && !Number.isNaN(value)))
      own.push([marks, 0]);
    const time = plan.visits?.time;
    if (windows && row >= rows) own.push([time!, cells.number(changes.added[row - rows].copies(time!), time!)]);
    starts.push(cellsOf.push(...own.sort(([a], [b]) => a - b)));
  }
  return {
    ...changes,
    starts: new Uint32Array(starts),
    columns: new Uint32Array(cellsOf.map(([column]) => column)),
    values: new Float64Array(cellsOf.map(([, value]) => value)),
    labels: marks === undefined ? changes.labels : Object.assign([...changes.labels], { [marks]: [MARK] }),
  };
}

/** Changes to the `kept` rows of a table, as changes to all of its `rows`. */
export function widen(changes: Changes, kept: number[], rows: number): Changes {
  const starts = new Uint32Array(rows + changes.added.length + 1);
  for (let row = 0, next = 0; row < starts.length; row++) {
    starts[row] = changes.starts[next];
    if (row >= rows || kept[next] === row) next++;
  }
  const added = changes.added.map(({ before, copies }) => ({
    before: before > 0 ? kept[before - 1] + 1 : kept[0],
    copies: (column: number) => kept[copies(column)] ?? -1,
  }));
  return { ...changes, starts, added };
}
