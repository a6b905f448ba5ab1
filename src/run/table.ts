// The whole way from a table to its changes.
import type { Settings } from "../options.ts";
import { Cells } from "../table/cells.ts";
import type { AddedRow, Changes } from "../table/changes.ts";
import { chooseEncodings, type DataColumn, decode, encode } from "../table/encoding.ts";
import type { Filled, Frame } from "../table/frame.ts";
import { findVisits, type Pivot, pivot, type Visits } from "../table/long.ts";
import { assignRoles, type Role } from "../table/roles.ts";
import { listSome, type Table } from "../table/table.ts";
import { doubtsAbout } from "./doubts.ts";
import { completeFrame, type FrameFit } from "./frame.ts";
import { type Report, Tally } from "./report.ts";
import { estimateFlops, type Session, withSession } from "./session.ts";
import { finalUpdaters, type Updater } from "./updaters.ts";

/** A table as the settings have it understood. */
export interface Reading {
  cells: Cells;
  roles: Role[];
  columns: DataColumn[];
  /** What is modelled: for a long table, a row for each subject. */
  frame: Frame;
  long?: Pivot & Visits;
}

export interface Outcome {
  changes: Changes;
  errors?: Changes;
  draws?: Changes[];
  report: Report;
}

export function understand(table: Table, settings: Settings): Reading {
  const cells = new Cells(table, settings.missing);
  const roles = assignRoles(cells, settings);
  const columns = chooseEncodings(cells, roles);
  const frame = encode(cells, columns);
  if (!settings.subject) return { cells, roles, columns, frame };
  const visits = findVisits(cells, settings);
  const long = { ...pivot(cells, frame, visits), ...visits };
  return { cells, roles, columns, frame: long.wide, long };
}

/** Names a row of the frame by its subject, or by the table's id; one in words is preferred to a running number. */
export function rowNamer({ cells: { table }, roles, long }: Reading): (row: number) => string {
  if (long)
    return (row) =>
      long.subjectColumns
        .map((column) =>
          table.text(
            long.grid[row].find((own) => own >= 0)!,
            column,
          ),
        )
        .join("/");
  const column = roles.findIndex((role, j) => role === "id" && (table.wordRows[j] || !roles.includes("id", j + 1)));
  return (row) => (column < 0 ? `row ${row + 1}` : table.text(row, column));
}

export function changesOf(
  { starts, columns, values, errors, draws }: Filled,
  data: DataColumn[],
  added: AddedRow[] = [],
) {
  const labels: Changes["labels"] = [];
  for (const { column, levels } of data) if (levels) labels[column] = levels;
  const changes = {
    starts,
    columns,
    values,
    labels,
    added,
    numeric: new Set(data.filter(({ levels }) => !levels).map(({ column }) => column)),
  };
  return {
    changes,
    errors: errors && { ...changes, values: errors, labels: [] },
    draws: draws?.map((draw) => ({ ...changes, values: draw })),
  };
}

export function warnOfEmpty(frame: Frame, scales: FrameFit["scales"], session: Session): void {
  const empty = [...new Set(frame.features.filter((_, j) => scales[j].kind === "empty").map(({ name }) => name))];
  if (empty.length > 0)
    session.warn(`No known value, so left empty: ${empty.length > 1 ? "columns" : "column"} ${listSome(empty)}.`);
}

async function complete(
  reading: Reading,
  session: Session,
  rounded: boolean,
  started: number,
): Promise<Outcome & { filled: Filled; updaters?: () => Updater[] | undefined }> {
  const { cells, roles, columns, frame, long } = reading;
  const { table } = cells;
  const { settings } = session;
  const trial = settings.arm ? (await import("../design/trial.ts")).planTrial(reading, settings) : undefined;
  const omics =
    settings.groups || settings.minKnown
      ? (await import("../design/groups.ts")).planGroups(reading, settings)
      : undefined;
  const outOfFit = new Set([...(long ? [] : (table.hints.outOfFit ?? [])), ...(omics?.outOfFit ?? [])]);
  const general = trial?.coversAllGaps ? { ...session, settings: { ...settings, method: "mean" as const } } : session;
  const { filled, fit } = await completeFrame(frame, general, { names: table.names, outOfFit, rounded });
  warnOfEmpty(frame, fit.scales, session);
  for (const doubt of doubtsAbout(reading, fit.raw, filled.values.length, settings)) session.warn(doubt);
  const findings = {
    ...fit.findings,
    ...omics?.adjust(filled, session, rounded),
    ...(await trial?.adjust(filled, session, rounded)),
  };

  const decoded = decode(cells, columns, long ? long.unpivot(filled) : filled);
  const emptyRows = fit.emptyRows
    .filter((row) => !omics?.outOfFit.has(row))
    .map((row) => long?.grid[row].find((own) => own >= 0) ?? row);
  const report = new Tally().add(table.rows, decoded, emptyRows).report(table, roles, findings, session, started);
  if (long) Object.assign(report, { visits: long.times, addedRows: long.added.length });
  if (settings.etaKnown) {
    report.denoised = fit.fitted * fit.matrix.variables - fit.seen.matrix.gapColumns.length;
    report.filled -= report.denoised;
  }
  const updaters = settings.method === "emma" ? finalUpdaters(frame, fit) : undefined;
  return { ...changesOf(decoded, columns, long?.added), report, filled, updaters };
}

export async function completeTable(table: Table, settings: Settings, rounded: boolean, started = performance.now()) {
  const reading = understand(table, settings);
  const { rows, features } = reading.frame;
  const outcome = await withSession(settings, estimateFlops(settings, rows, features.length), (session) =>
    complete(reading, session, rounded, started),
  );
  return { ...outcome, reading };
}
