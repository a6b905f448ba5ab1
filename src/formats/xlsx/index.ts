// Finds the table in a worksheet.
import { InputError } from "../../errors.ts";
import { range } from "../../math/statistics.ts";
import type { Changes } from "../../table/changes.ts";
import { limitSize, tableOfValues } from "../../table/table.ts";
import { type Document, reading, type ReadOptions } from "../document.ts";
import { dropFooter } from "../footer.ts";
import { findHeader } from "../header.ts";
import { columnLetters, Sheet, type SheetRow } from "./sheet.ts";
import { openWorkbook } from "./workbook.ts";
import { writeWorkbook } from "./write.ts";

const HEAD_ROWS = 200;

/** The rows that hold something, and the columns that the table spans. A title may stand further left than the table. */
function findExtent(sheet: Sheet) {
  const holds = (cell: number) =>
    !Number.isNaN(sheet.numbers[cell]) || Boolean((sheet.value(cell) as string | undefined)?.trim());
  const used = sheet.rows.flatMap((row) => {
    let [first, last] = [row.first, row.last - 1];
    while (first <= last && !holds(first)) first++;
    while (last > first && !holds(last)) last--;
    return first > last ? [] : { row, left: sheet.columns[first], right: sheet.columns[last] };
  });
  const wide = used.some(({ left, right }) => right > left) ? used.filter(({ left, right }) => right > left) : used;
  const firstColumn = wide.reduce((least, { left }) => Math.min(least, left), Infinity);
  const end = wide.reduce((most, { right }) => Math.max(most, right), 0) + 1;
  const rows = used.filter(({ left, right }) => right >= firstColumn && left < end).map(({ row }) => row);
  return { rows, firstColumn, width: end - firstColumn };
}

/** For each hidden cell of a merged range, by its place among `rows`, the cell that holds the range's value. */
function mergedCells(sheet: Sheet, rows: SheetRow[], firstColumn: number, width: number): Map<number, number> {
  const hidden = new Map<number, number>();
  if (sheet.merges.length === 0) return hidden;
  const [byNumber, places] = [
    new Map(sheet.rows.map((row) => [row.number, row])),
    new Map(rows.map(({ number }, i) => [number, i])),
  ];
  for (const { top, bottom, left, right } of sheet.merges) {
    const anchor = byNumber.has(top) ? sheet.cellAt(byNumber.get(top)!, left) : -1;
    for (let number = top; number <= Math.min(bottom, rows.at(-1)!.number); number++)
      for (
        let column = Math.max(left, firstColumn);
        places.has(number) && column <= Math.min(right, firstColumn + width - 1);
        column++
      )
        if (number > top || column > left) hidden.set(places.get(number)! * width + column - firstColumn, anchor);
  }
  return hidden;
}

export function readXlsx(bytes: Uint8Array, options: ReadOptions): Promise<Document> {
  return reading("workbook", async () => {
    const workbook = await openWorkbook(bytes, options);
    const {
      sheet: { name, path },
      otherSheets,
    } = workbook;
    const sheet = await new Sheet(workbook.files.get(path)!, workbook).read();
    const { rows: all, firstColumn, width } = findExtent(sheet);
    if (all.length === 0) throw new InputError(`sheet "${name}" is empty`);
    limitSize(all.length, width);
    const ownValue = (row: SheetRow, column: number) => sheet.value(sheet.cellAt(row, firstColumn + column));
    // A title or a footnote is often merged across the table, so both are found before merges count.
    const head = all.slice(0, HEAD_ROWS);
    const {
      names: unmerged,
      titles,
      firstData,
      notes = [],
    } = findHeader(
      head.map((row) => range(width).map((j) => String(ownValue(row, j) ?? ""))),
      options,
      () => head.map(({ number }) => number),
    );
    const tail = all.slice(Math.max(firstData, all.length - HEAD_ROWS));
    const ending = tableOfValues(tail.length, unmerged, (row, column) => ownValue(tail[row], column));
    const footer = dropFooter(ending);
    const rows = all.slice(firstData, all.length - tail.length + ending.rows);

    const hidden = mergedCells(sheet, all.slice(0, firstData + rows.length), firstColumn, width);
    const anchorOf = (row: number, column: number) =>
      hidden.size > 0 ? hidden.get((firstData + row) * width + column) : undefined;
    const cellOf = (row: number, column: number) =>
      anchorOf(row, column) ?? sheet.cellAt(rows[row], firstColumn + column);
    const names = unmerged.map((own, j) => own || String(sheet.value(anchorOf(-1, j) ?? -1) ?? ""));
    const table = tableOfValues(rows.length, names, (row, column) => sheet.value(cellOf(row, column)));
    table.place = (row, column) =>
      `sheet "${name}", cell ${columnLetters(firstColumn + column)}${rows[row].number} (column "${names[column]}")`;
    if (hidden.size + sheet.formulas.size > 0)
      table.isFixed = (row, column) => anchorOf(row, column) !== undefined || sheet.formulas.has(cellOf(row, column));
    table.hints.guessedHeader = (options.header ?? "auto") === "auto";
    table.notes.push(...notes, ...ending.notes);
    if (otherSheets.length > 0 && options.sheet === undefined)
      table.notes.push(`Read sheet "${name}"; --sheet chooses another.`);
    const extras = [
      ...otherSheets.map((other) => `sheet "${other}"`),
      ...(titles > 0 ? ["the rows above the header"] : []),
      ...footer,
      "formatting and formulas",
    ];
    return {
      format: "xlsx",
      table,
      extras,
      write: (changes: Changes) => writeWorkbook(workbook, { sheet, rows, firstColumn, cellOf }, table, changes),
    };
  });
}
