// A long table, one row per visit, as a wide one with a row per subject, and back.
import { InputError } from "../errors.ts";
import { remembered } from "../maps.ts";
import type { Settings } from "../options.ts";
import { type Cells, levelKey } from "./cells.ts";
import type { AddedRow } from "./changes.ts";
import { denseFrame, type Feature, type Filled, forEachFill, type Frame, mapFilled, valueAt } from "./frame.ts";
import { selectColumn, selectColumns } from "./select.ts";
import { orderTimes } from "./times.ts";

const MOST_VISITS = 1000;
const ADVICE = "Round the times to planned visits, or give a column of visit numbers as --time";

export interface Visits {
  times: string[];
  /** For each subject, the table's row at each time, or -1. */
  grid: Int32Array[];
  /** Visits that must stay empty. */
  closed: boolean[][];
  subjectColumns: number[];
  timeColumn: number;
}

function demandGrid(
  cells: Cells,
  timeColumn: number,
  subjects: number,
  keys: string[],
  rowsAt: Map<string, number[]>,
): void {
  const { table } = cells;
  const counts = keys.map((key) => rowsAt.get(key)!.length);
  const lone = counts.filter((count) => count === 1).length;
  if (
    keys.length > MOST_VISITS ||
    (subjects > 1 && (subjects * keys.length > 5 * table.rows || (subjects > 2 && lone > keys.length / 2)))
  ) {
    throw new InputError(
      `the times in "${table.names[timeColumn]}" share no grid: ${subjects} subjects have ${keys.length} different ones. ${ADVICE}`,
    );
  }
}

/** A time that hardly anyone has, before others that many have, is a slip; a rare last visit is not. */
function refuseStrayTime(
  { table }: Cells,
  timeColumn: number,
  subjects: number,
  keys: string[],
  rowsAt: Map<string, number[]>,
): void {
  const counts = keys.map((key) => rowsAt.get(key)!.length);
  const stray = counts.findIndex(
    (count, t) => count <= Math.max(1, subjects / 50) && counts.slice(t).some((later) => later >= 10 * count),
  );
  if (stray < 0) return;
  const [row] = rowsAt.get(keys[stray])!;
  throw new InputError(
    `${table.place(row, timeColumn)}: the time ${table.text(row, timeColumn)} is off the grid that the other subjects share. ${ADVICE}`,
  );
}

export function findVisits(cells: Cells, settings: Settings): Visits {
  const { table } = cells;
  const subjectColumns = selectColumns(table.names, settings.subject!, "--subject");
  const timeColumn = selectColumn(table.names, settings.time!, "--time");
  const subjects = new Map<string, Map<string, number>>();
  const rowsAt = new Map<string, number[]>();
  const spellings = new Map<string, string>();
  for (let row = 0; row < table.rows; row++) {
    const ids = subjectColumns.map((column) => table.text(row, column).trim());
    const time = cells.key(row, timeColumn);
    const blank = time === undefined ? timeColumn : subjectColumns[ids.indexOf("")];
    if (blank !== undefined)
      throw new InputError(`${table.place(row, blank)} is empty, and every row needs its subject and time`);
    // Ids such as 1.1 and 1.10 differ, so only words are folded.
    const subject = JSON.stringify(ids.map((id) => (/^[\d.]+$/.test(id) ? id : levelKey(id))));
    const visits = remembered(subjects, subject, () => new Map());
    if (visits.has(time!)) {
      throw new InputError(
        `two rows for one visit: subject ${ids.join("/")} at ${table.text(row, timeColumn)} is in ${table.place(visits.get(time!)!, timeColumn)} ` +
          `and ${table.place(row, timeColumn)}. Remove one, or name every column that identifies a subject in --subject`,
      );
    }
    const spelled = remembered(spellings, subject, () => ids.join("/"));
    if (spelled !== ids.join("/") && table.notes.length < 5)
      table.notes.push(`Subjects "${spelled}" and "${ids.join("/")}" were taken to be the same.`);
    remembered(rowsAt, time!, () => []).push(row);
    visits.set(time!, row);
  }
  demandGrid(cells, timeColumn, subjects.size, [...rowsAt.keys()], rowsAt);
  const keys = orderTimes(
    [...rowsAt.keys()],
    [...subjects.values()].map((visits) => [...visits.keys()]),
    settings.visits,
  );
  refuseStrayTime(cells, timeColumn, subjects.size, keys, rowsAt);
  const grid = [...subjects.values()].map((visits) => Int32Array.from(keys, (key) => visits.get(key) ?? -1));

  const mark = settings.keepEmpty === undefined ? -1 : selectColumn(table.names, settings.keepEmpty, "--keep-empty");
  const marked = (row: number) => mark >= 0 && !/^(0|no?|false|f|alive|-)$/.test(cells.key(row, mark) ?? "0");
  const closed = grid.map((rows) => {
    let last = false;
    // A missed visit follows the one before it: nobody writes rows after a death.
    return Array.from(rows, (row) => (last = row < 0 ? last : marked(row)));
  });
  return {
    times: keys.map((key) => table.text(rowsAt.get(key)![0], timeColumn).trim()),
    grid,
    closed,
    subjectColumns,
    timeColumn,
  };
}

/** For each group of rows, one that has a value in the column, or -1; undefined if any group holds two values. */
function constantWithin(cells: Cells, column: number, groups: number[][]): number[] | undefined {
  const holders = groups.map((rows) => rows.filter((row) => cells.key(row, column) !== undefined));
  const constant = holders.every((rows) => rows.every((row) => cells.key(row, column) === cells.key(rows[0], column)));
  const repeats = holders.some((rows) => rows.length > 1) || groups.every((rows) => rows.length <= 1);
  return constant && repeats ? holders.map((rows) => rows[0] ?? -1) : undefined;
}

export interface Pivot {
  wide: Frame;
  /** The wide feature that holds a long one at each time. */
  featuresAt: number[][];
  added: AddedRow[];
  /** Fills of the wide frame as fills of the long one, its added rows last. */
  unpivot(filled: Filled): Filled;
}

export function pivot(cells: Cells, long: Frame, visits: Visits): Pivot {
  const { table } = cells;
  const { times, grid, closed } = visits;
  const bySubject = grid.map((rows) => Array.from(rows).filter((row) => row >= 0));
  const byTime = times.map((_, t) => grid.map((rows) => rows[t]).filter((row) => row >= 0));
  const ofSubject = table.names.map((_, column) =>
    visits.subjectColumns.includes(column) ? bySubject.map(([row]) => row) : constantWithin(cells, column, bySubject),
  );
  const ofTime = table.names.map((_, column) => constantWithin(cells, column, byTime));
  ofTime[visits.timeColumn] = byTime.map(([row]) => row);
  ofSubject[visits.timeColumn] = undefined;

  // Time by time, so that the indicators of one column stay together.
  const features: Feature[] = long.features
    .filter(({ column }) => ofSubject[column])
    .map((feature) => ({ ...feature, previous: -1 }));
  let baselines = 0;
  const featuresAt = long.features.map(({ column }) =>
    ofSubject[column] ? Array<number>(times.length).fill(baselines++) : [],
  );
  times.forEach((time, t) =>
    long.features.forEach((feature, j) => {
      if (ofSubject[feature.column]) return;
      featuresAt[j].push(features.length);
      features.push({ ...feature, name: `${feature.name} at ${time}`, previous: featuresAt[j][t - 1] ?? -1 });
    }),
  );
  const wide = denseFrame(grid.length, features, (subject, feature) => {
    const t = featuresAt.find((at) => at.includes(feature))!.indexOf(feature);
    return table.place(grid[subject][t] < 0 ? bySubject[subject][0] : grid[subject][t], features[feature].column);
  });
  const cellsOf: [subject: number, t: number][] = [];
  const missed: { subject: number; t: number; before: number }[] = [];
  grid.forEach((rows, subject) =>
    rows.forEach((row, t) => {
      if (row < 0) {
        const earlier = rows.subarray(0, t).findLast((other) => other >= 0);
        missed.push({ subject, t, before: earlier === undefined ? bySubject[subject][0] : earlier + 1 });
        return;
      }
      cellsOf[row] = [subject, t];
      featuresAt.forEach((at, j) => {
        if (!Number.isNaN(valueAt(long, row, j))) wide.values[subject * wide.pitch + at[t]] = valueAt(long, row, j);
      });
    }),
  );
  const isLeading = ({ subject, before }: (typeof missed)[number]) => Number(before === bySubject[subject][0]);
  missed.sort((a, b) => a.before - b.before || isLeading(a) - isLeading(b));
  const added = missed.map(({ subject, t, before }) => {
    cellsOf.push([subject, t]);
    return {
      before,
      copies: Int32Array.from(table.names, (_, column) => ofSubject[column]?.[subject] ?? ofTime[column]?.[t] ?? -1),
    };
  });

  const unpivot = (filled: Filled) => {
    const indexOf = new Int32Array(wide.values.length).fill(-1);
    forEachFill(filled, (index, subject, feature) => (indexOf[subject * wide.pitch + feature] = index));
    const [starts, columns, sources] = [[0], [], []] as number[][];
    cellsOf.forEach(([subject, t], row) => {
      long.features.forEach(({ column }, j) => {
        if (row < table.rows ? !Number.isNaN(valueAt(long, row, j)) : added[row - table.rows].copies[column] >= 0)
          return;
        columns.push(j);
        sources.push(closed[subject][t] && !ofSubject[column] ? -1 : subject * wide.pitch + featuresAt[j][t]);
      });
      starts.push(columns.length);
    });
    return mapFilled(filled, starts, columns, (source, i, isError) => {
      if (sources[i] < 0) return NaN;
      return indexOf[sources[i]] >= 0 ? source[indexOf[sources[i]]] : isError ? 0 : wide.values[sources[i]];
    });
  };
  return { wide, featuresAt, added, unpivot };
}
