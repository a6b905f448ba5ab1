// Signs that a table was not read as its owner meant it.
import { range, thin } from "../math/statistics.ts";
import type { Settings } from "../options.ts";
import { valueAt } from "../table/frame.ts";
import type { Summary } from "../table/summary.ts";
import { listSome } from "../table/table.ts";
import type { Reading } from "./table.ts";

const CODES = new Set([-99, -999, -9999, 999, 9999, 99999]);

/** A usual code for "missing" that lies far from everything else in its column. */
function suspectCodes({ frame }: Reading, raw: Summary[]): string[] {
  return raw.flatMap(({ least, most }, j) => {
    const code = [least, most].find((end) => CODES.has(end));
    const others =
      code === undefined
        ? []
        : range(frame.rows)
            .map((row) => valueAt(frame, row, j))
            .filter((value) => value !== code && !Number.isNaN(value));
    if (others.length < 2 || !others.every((value) => Math.abs(value - code!) > Math.abs(code!) / 2)) return [];
    return `Column "${frame.features[j].name}" holds ${code}, which was taken as a value. If it marks a gap, add --missing ${code}.`;
  });
}

export function doubtsAbout(reading: Reading, raw: Summary[], gaps: number, settings: Settings): string[] {
  const { cells, roles } = reading;
  const { names, rows, hints } = cells.table;
  const doubts = suspectCodes(reading, raw).slice(0, 3);
  const guessed = !hints.data && !settings.columns;
  const passed = names.filter(
    (name, j) =>
      guessed &&
      roles[j] === "annotation" &&
      name !== "" &&
      name !== settings.keepEmpty &&
      thin(rows, 5000).some((row) => cells.key(row, j) === undefined),
  );
  if (passed.length > 0)
    doubts.push(
      `Empty cells stay empty in ${listSome(passed)}, which did not look like data. --categorical or --columns has them filled.`,
    );
  const time = names.find((name) => /^(time|visit|avisit|day|week|month)s?$/i.test(name));
  const repeats = (column: number) =>
    new Set(range(Math.min(rows, 5000)).map((row) => cells.table.text(row, column))).size <= Math.min(rows, 5000) / 2;
  if (time && !settings.subject && roles.some((role, j) => role === "id" && repeats(j))) {
    doubts.push(
      `This looks like a long table. --subject with --time ${time} would model each subject's visits together${gaps === 0 ? ", and add the missed ones" : ""}.`,
    );
  }
  return doubts;
}
