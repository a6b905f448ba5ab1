// A workbook is patched, cell by cell, in the one sheet's XML. Its styles, formulas and other sheets stay as they are.
import { strToU8, zipSync } from "fflate";
import { InputError } from "../../errors.ts";
import { type Changes, forEachChange, outputRow, type Value } from "../../table/changes.ts";
import { limitSize, parseNumber, type Table, tableOfValues } from "../../table/table.ts";
import { type Document, reading, type ReadOptions } from "../document.ts";
import { dropFooter } from "../footer.ts";
import { findHeader } from "../header.ts";
import { recogniseColumns } from "../text/dialects.ts";
import { columnLetters, readSheet, type SheetRow } from "./sheet.ts";
import { openWorkbook, type Workbook } from "./workbook.ts";

const escapeXml = (text: string) => text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`);

interface Grid {
  xml: string;
  rows: SheetRow[];
  firstColumn: number;
  dataEnd: number;
  lastRow: number;
}

function patch(
  workbook: Workbook,
  { xml, rows, firstColumn, dataEnd, lastRow }: Grid,
  table: Table,
  changes: Changes,
): Uint8Array {
  const x = /<(\w+:)?sheetData/.exec(xml)?.[1] ?? "";
  const referenceOf = (column: number, row: number) => `${columnLetters(firstColumn + column)}${row}`;
  // Text goes in as an inline string, which no spreadsheet takes for a formula.
  const cellXml = (value: Value, reference: string, style?: string) => {
    const start = `<${x}c r="${reference}"${style ? ` s="${Number(style)}"` : ""}`;
    if (typeof value === "number") return `${start}><${x}v>${value}</${x}v></${x}c>`;
    if (/^(TRUE|FALSE)$/.test(value)) return `${start} t="b"><${x}v>${Number(value === "TRUE")}</${x}v></${x}c>`;
    return `${start} t="inlineStr"><${x}is><${x}t xml:space="preserve">${escapeXml(value)}</${x}t></${x}is></${x}c>`;
  };
  const cellAt = (row: number, column: number) => rows[row]?.cells.find((cell) => cell.column === firstColumn + column);
  const numeric: boolean[] = [];
  for (const { cells } of rows)
    for (const { column, value } of cells) numeric[column - firstColumn] ||= typeof value === "number";
  const typed = (value: Value, column: number) =>
    typeof value === "string" && numeric[column] && !Number.isNaN(parseNumber(value)) ? parseNumber(value) : value;

  const parts: string[] = [];
  let [done, lostFormula] = [0, false];
  rows.forEach(({ cells, number, end }, row) => {
    let next = 0;
    forEachChange(changes, row, (column, value) => {
      while (cells[next]?.column < firstColumn + column) next++;
      const old = cells[next]?.column === firstColumn + column ? cells[next] : undefined;
      if (old?.formula && /<(\w+:)?f [^>]*ref="\w+:/.test(xml.slice(old.start, old.end))) {
        throw new InputError(
          `${table.place(row, column)} is a gap whose formula other cells share: paste the column as values, or write the output as .csv`,
        );
      }
      const at = cells[next]?.start ?? end;
      parts.push(xml.slice(done, at), cellXml(typed(value, column), referenceOf(column, number), old?.style));
      done = old?.end ?? at;
      lostFormula ||= Boolean(old?.formula);
    });
  });
  parts.push(xml.slice(done, dataEnd));
  // New rows go below the others, so that no formula's references shift.
  changes.added.forEach((_, i) => {
    const number = lastRow + i + 1;
    const copy = (row: number, column: number) => {
      const cell = cellAt(row, column);
      if (cell?.value === undefined) return "";
      const serial =
        workbook.dates[Number(cell.style)] && /<(?:\w+:)?v>([\d.]+)</.exec(xml.slice(cell.start, cell.end))?.[1];
      return cellXml(
        serial && /^\d{4}-/.test(String(cell.value)) ? Number(serial) : cell.value,
        referenceOf(column, number),
        cell.style,
      );
    };
    const cells = outputRow(table, changes, table.rows + i, copy, (value, column) =>
      cellXml(typed(value, column), referenceOf(column, number)),
    );
    parts.push(`<${x}row r="${number}">${cells.join("")}</${x}row>`);
  });
  let sheet = parts.join("") + xml.slice(dataEnd);
  if (changes.added.length > 0)
    sheet = sheet.replace(/(<(?:\w+:)?dimension ref="\w+:[A-Z]+)\d+/, `$1${lastRow + changes.added.length}`);

  const files: Record<string, Uint8Array> = { ...workbook.files, [workbook.sheet.path]: strToU8(sheet) };
  if (lostFormula) {
    // The calculation chain would name a formula that is gone; a spreadsheet rebuilds it.
    delete files["xl/calcChain.xml"];
    for (const path of ["[Content_Types].xml", "xl/_rels/workbook.xml.rels"])
      files[path] = strToU8(workbook.part(path).replace(/<[^<>]*calcChain[^<>]*>/g, ""));
  }
  return zipSync(files, { level: 1, mtime: new Date(2000, 0, 1) });
}

export function readXlsx(bytes: Uint8Array, options: ReadOptions): Promise<Document> {
  return reading("workbook", () => {
    const workbook = openWorkbook(bytes, options.sheet);
    const { sheet, otherSheets } = workbook;
    const xml = workbook.part(sheet.path);
    const { rows: all, dataEnd } = readSheet(xml, workbook);
    const used = all
      .map((row) => ({ row, filled: row.cells.filter(({ value }) => typeof value === "number" || value?.trim()) }))
      .filter(({ filled }) => filled.length > 0);
    if (used.length === 0) throw new InputError(`sheet "${sheet.name}" is empty`);
    // A title may stand further left than the table.
    const wide = used.some(({ filled }) => filled.length > 1) ? used.filter(({ filled }) => filled.length > 1) : used;
    const firstColumn = wide.reduce((least, { filled }) => Math.min(least, filled[0].column), Infinity);
    const width = wide.reduce((most, { filled }) => Math.max(most, filled.at(-1)!.column), 0) - firstColumn + 1;
    const inTable = used
      .filter(({ filled }) => filled.some(({ column }) => column >= firstColumn && column < firstColumn + width))
      .map(({ row }) => row);
    limitSize(inTable.length, width);
    const valuesOf = ({ cells }: SheetRow) => {
      const values: (Value | undefined)[] = [];
      for (const { column, value } of cells) if (column >= firstColumn) values[column - firstColumn] = value;
      return values;
    };
    const head = inTable
      .slice(0, 50)
      .map(valuesOf)
      .map((values) => Array.from({ length: width }, (_, j) => String(values[j] ?? "")));
    const { names, titles, firstData, notes = [] } = findHeader(head, options);
    const rows = inTable.slice(firstData);
    const values = rows.map(valuesOf);
    const table = tableOfValues(rows.length, names, (row, column) => values[row][column]);
    table.place = (row, column) =>
      `sheet "${sheet.name}", cell ${columnLetters(firstColumn + column)}${rows[row].number} (column "${names[column]}")`;
    table.notes.push(...notes);
    const footer = dropFooter(table);
    const { hints, outOfFit } = recogniseColumns(names);
    table.hints = { ...hints, outOfFit: outOfFit?.(table) };
    if (otherSheets.length > 0 && options.sheet === undefined)
      table.notes.push(`Read sheet "${sheet.name}"; --sheet chooses another.`);
    const grid = { xml, rows: rows.slice(0, table.rows), firstColumn, dataEnd, lastRow: all.at(-1)!.number };
    const extras = [
      ...otherSheets.map((name) => `sheet "${name}"`),
      ...(titles > 0 ? ["the rows above the header"] : []),
      ...footer,
      "formatting and formulas",
    ];
    return { format: "xlsx", table, extras, write: (changes: Changes) => [patch(workbook, grid, table, changes)] };
  });
}
