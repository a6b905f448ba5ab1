// The rows of a long table that take part: those of one parameter, and in each window of days the nearest to its visit.
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { Cells, levelKey } from "../table/cells.ts";
import { selectColumn, selectColumns } from "../table/select.ts";
import { labelOf } from "../table/spread.ts";
import { parseNumber, type Table, withRows } from "../table/table.ts";
import { listSome, withCommas } from "../wording.ts";
import type { PlanOptions } from "./options.ts";
import { daysIn } from "./times.ts";

function rowsWhere(cells: Cells, conditions: string[]): number[] {
  let rows = range(cells.table.rows);
  for (const condition of conditions) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(condition) ?? [];
    if (!name) throw new InputError(`--where takes COLUMN=VALUE, not "${condition}"`);
    const column = selectColumn(cells.table.names, name.trim(), "--where");
    const found = rows.filter((row) => (cells.key(row, column) ?? "") === levelKey(value));
    if (found.length === 0)
      throw new InputError(
        `--where: no row has ${condition}; ${name} holds ${listSome([...new Set(rows.map((row) => cells.table.text(row, column)))])}`,
      );
    rows = found;
  }
  return rows;
}

/** Each kept row's planned time. A row with a value beats one without, then the nearer, then the later. */
function windowed(
  cells: Cells,
  rows: number[],
  { windows, subject, time, outcome = [] }: PlanOptions,
): Map<number, number> {
  const { names } = cells.table;
  const targets = windows!.map((item) => parseNumber(item));
  if (targets.some(Number.isNaN))
    throw new InputError(`--windows takes the planned times as numbers, not "${windows!.join()}"`);
  const [ids, column] = [selectColumns(names, subject!, "--subject"), selectColumn(names, time!, "--time")];
  const outcomes = selectColumns(names, outcome, "--outcome");
  // Study days begin with day 1, and other units with 0.
  const start = Number(daysIn(names[column]) === 1 || /^\w{1,2}DY$/.test(names[column]));
  const best = new Map<string, { row: number; target: number; rank: number[] }>();
  for (const row of rows) {
    const day = cells.number(row, column);
    if (Number.isNaN(day)) throw new InputError(`${cells.table.place(row, column)}: --windows needs a number there`);
    // A value from before the treatment never stands for a later visit, nor the other way round.
    const open = targets.filter((target) => target > start === day > start);
    if (open.length === 0) continue;
    const target = open.reduce((a, b) => (Math.abs(b - day) < Math.abs(a - day) ? b : a));
    const rank = [Number(outcomes.some((j) => cells.key(row, j) === undefined)), Math.abs(day - target), -day];
    const key = `${target} ${labelOf(cells, row, ids)}`;
    const lead =
      best
        .get(key)
        ?.rank.map((value, i) => value - rank[i])
        .find(Boolean) ?? Number(!best.has(key));
    if (lead > 0) best.set(key, { row, target, rank });
  }
  return new Map([...best.values()].map(({ row, target }) => [row, target] as const).sort(([a], [b]) => a - b));
}

/** `rows` are the places in `table` of the rows that are kept, unless all are. */
export function narrow(table: Table, options: PlanOptions): { table: Table; rows?: number[] } {
  if (!options.where && !options.windows) return { table };
  const cells = new Cells(table, options.missing ?? []);
  const chosen = rowsWhere(cells, options.where ?? []);
  const times = options.windows && windowed(cells, chosen, options);
  const rows = times ? [...times.keys()] : chosen;
  const view = withRows(table, rows);
  const passed = table.rows - rows.length;
  const notes = [
    ...table.notes,
    ...(passed > 0 && times ? [`${withCommas(passed)} rows stand for no visit, and pass through.`] : []),
  ];
  if (!times) return { table: view, rows };
  const column = selectColumn(table.names, options.time!, "--time");
  rows.forEach((row, i) => (view.numbers[i * table.names.length + column] = times.get(row)!));
  const text = (row: number, j: number) => (j === column ? String(times.get(rows[row])) : view.text(row, j));
  return { table: { ...view, text, notes }, rows };
}
