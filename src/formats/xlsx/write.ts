// A workbook is patched, cell by cell, in the one sheet's XML. Its formulas and other sheets stay as they are.
import { Zip, ZipDeflate } from "fflate";
import { InputError } from "../../errors.ts";
import { type Changes, forEachChange, outputRow, type Value } from "../../table/changes.ts";
import { parseNumber, type Table } from "../../table/table.ts";
import { concatenate } from "../document.ts";
import { decodeText, encodeText } from "../text/fields.ts";
import { columnLetters, type Sheet, type SheetRow } from "./sheet.ts";
import type { Workbook } from "./workbook.ts";

/** Where a table lies in its sheet. */
export interface Grid {
  sheet: Sheet;
  rows: SheetRow[];
  firstColumn: number;
  /** The cell that holds a table's cell, or -1. */
  cellOf(row: number, column: number): number;
}

/** Deflating this much takes a few hundredths of a second, so that Ctrl-C is heard. */
const BLOCK = 1 << 20;

const escapeXml = (text: string) => text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The new sheet in parts. It tells `onFormula` of each formula that it replaces, as a mask does. */
function* patchSheet(
  { sheet, rows, firstColumn, cellOf }: Grid,
  table: Table,
  changes: Changes,
  onFormula: () => void,
): Iterable<Uint8Array> {
  const { xml, columns, starts, ends, formulas, dataEnd } = sheet;
  const head = decodeText(xml, 0, starts[0]);
  const x = /<(\w+:)?sheetData/.exec(head)?.[1] ?? "";
  // Text goes in as an inline string, which no spreadsheet takes for a formula.
  const cellXml = (value: Value, column: number, row: number, style?: string) => {
    const start = `<${x}c r="${columnLetters(firstColumn + column)}${row}"${style ?? ""}`;
    if (typeof value === "number") return `${start}><${x}v>${value}</${x}v></${x}c>`;
    if (/^(TRUE|FALSE)$/.test(value)) return `${start} t="b"><${x}v>${Number(value === "TRUE")}</${x}v></${x}c>`;
    return `${start} t="inlineStr"><${x}is><${x}t xml:space="preserve">${escapeXml(value)}</${x}t></${x}is></${x}c>`;
  };
  const styleOf = (cell: number) => /^[^>]*?(\ss="\d+")/.exec(decodeText(xml, starts[cell], ends[cell]))?.[1];
  const numeric: boolean[] = [];
  const holdsNumbers = (column: number) =>
    (numeric[column] ??= rows.some((_, row) => typeof sheet.value(cellOf(row, column)) === "number"));
  const typed = (value: Value, column: number) =>
    typeof value === "string" && !Number.isNaN(parseNumber(value)) && holdsNumbers(column) ? parseNumber(value) : value;

  const lastRow = sheet.rows.at(-1)!.number;
  const dimension = /(<(?:\w+:)?dimension ref="\w+:[A-Z]+)\d+/;
  let done = changes.added.length > 0 ? starts[0] : 0;
  if (done > 0) yield encodeText(head.replace(dimension, `$1${lastRow + changes.added.length}`));
  for (const [row, { first, last, number, end }] of rows.entries()) {
    const parts: Uint8Array[] = [];
    let next = first;
    forEachChange(changes, row, (column, value) => {
      while (next < last && columns[next] < firstColumn + column) next++;
      const replaces = next < last && columns[next] === firstColumn + column;
      if (replaces && formulas.has(next)) {
        if (/<(\w+:)?f [^>]*ref="\w+:/.test(decodeText(xml, starts[next], ends[next])))
          throw new InputError(
            `${table.place(row, column)} has a formula that other cells share, and cannot be replaced: write this output as .csv`,
          );
        onFormula();
      }
      const at = next < last ? starts[next] : end;
      parts.push(
        xml.subarray(done, at),
        encodeText(cellXml(typed(value, column), column, number, replaces ? styleOf(next) : "")),
      );
      done = replaces ? ends[next] : at;
    });
    yield* parts;
  }
  yield xml.subarray(done, dataEnd);
  // New rows go below the others, so that no formula's references shift.
  for (let i = 0; i < changes.added.length; i++) {
    const number = lastRow + i + 1;
    const copy = (row: number, column: number) => {
      const cell = row < 0 ? -1 : cellOf(row, column);
      const value = Number.isFinite(sheet.numbers[cell]) ? sheet.numbers[cell] : sheet.value(cell);
      return value === undefined ? "" : cellXml(value, column, number, styleOf(cell));
    };
    const cells = outputRow(table, changes, table.rows + i, copy, (value, column) =>
      cellXml(typed(value, column), column, number),
    );
    yield encodeText(`<${x}row r="${number}">${cells.join("")}</${x}row>`);
  }
  yield xml.subarray(dataEnd);
}

/** Formulas keep their old results until a spreadsheet is told to work them out again. */
function recalculating(workbook: string): string {
  const x = /<(\w+:)?sheets[\s>]/.exec(workbook)?.[1] ?? "";
  const old = /<(\w+:)?calcPr\b/;
  if (old.test(workbook)) return workbook.replace(/\sfullCalcOnLoad="\w*"/, "").replace(old, '$& fullCalcOnLoad="1"');
  const later =
    /<(\w+:)?(oleSize|customWorkbookViews|pivotCaches|smartTag|webPublish|fileRecoveryPr|extLst)|<\/(\w+:)?workbook>/;
  return workbook.replace(later, `<${x}calcPr fullCalcOnLoad="1"/>$&`);
}

function* inBlocks(parts: Iterable<Uint8Array>): Iterable<Uint8Array> {
  let [held, size] = [[] as Uint8Array[], 0];
  for (const part of parts) {
    for (let at = 0; at < part.length; at += BLOCK) {
      if ((size += held[held.push(part.subarray(at, at + BLOCK)) - 1].length) < BLOCK) continue;
      yield concatenate(held);
      [held, size] = [[], 0];
    }
  }
  yield concatenate(held);
}

export function* writeWorkbook(
  { files, part, sheet, hasFormulas }: Workbook,
  grid: Grid,
  table: Table,
  changes: Changes,
): Iterable<Uint8Array> {
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    ready.push(chunk);
  });
  function* add(path: string, parts: Iterable<Uint8Array>) {
    const entry = Object.assign(new ZipDeflate(path, { level: 1 }), { mtime: new Date(2000, 0, 1) });
    zip.add(entry);
    for (const block of inBlocks(parts)) {
      entry.push(block);
      yield* ready.splice(0);
    }
    entry.push(new Uint8Array(0), true);
  }
  // Whether a formula is lost is known only once the sheet has been walked, and the list of parts comes before it.
  let lostFormula = false;
  if (grid.sheet.formulas.size > 0) for (const _ of patchSheet(grid, table, changes, () => (lostFormula = true)));
  for (const [path, bytes] of files) {
    // The calculation chain would name a formula that is gone; a spreadsheet rebuilds it.
    if (lostFormula && path === "xl/calcChain.xml") continue;
    const unchained =
      lostFormula &&
      /^\[Content_Types]|workbook\.xml\.rels$/.test(path) &&
      part(path).replace(/<[^<>]*calcChain[^<>]*>/g, "");
    const edited =
      path === "xl/workbook.xml" && changes.values.length > 0 && hasFormulas() ? recalculating(part(path)) : unchained;
    yield* add(
      path,
      path === sheet.path ? patchSheet(grid, table, changes, () => {}) : [edited ? encodeText(edited) : bytes],
    );
  }
  zip.end();
  yield* ready;
}
