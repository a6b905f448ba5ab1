import { walk, type Workbook } from "./workbook.ts";

export interface SheetCell {
  column: number;
  value: number | string | undefined;
  style: string | undefined;
  formula: boolean;
  /** Its span in the sheet's XML. */
  start: number;
  end: number;
}

export interface SheetRow {
  number: number;
  cells: SheetCell[];
  /** Where its closing tag starts. */
  end: number;
}

export function columnLetters(column: number): string {
  return (column >= 26 ? columnLetters(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

function columnOf(reference: string): number {
  let column = 0;
  for (let i = 0; i < 3 && reference.charCodeAt(i) >= 65; i++) column = 26 * column + reference.charCodeAt(i) - 64;
  return column - 1;
}

export function readSheet(xml: string, { strings, dates, epoch }: Workbook) {
  const rows: SheetRow[] = [];
  let cell: SheetCell | undefined;
  let [type, content, reading, stored, dataEnd] = ["", "", false, false, 0];
  const valueOf = ({ style }: SheetCell) => {
    if (type === "s") return strings[Number(content)];
    if (type === "b") return content === "1" ? "TRUE" : "FALSE";
    if (content === "" || (type && type !== "n")) return content || undefined;
    return dates[Number(style)]
      ? new Date(epoch + Math.round(Number(content) * 864e5)).toJSON()?.replace(/(T00:00:00)?\.000Z$/, "")
      : Number(content);
  };
  walk(xml, {
    open(tag, { r, s, t = "" }, { startIndex }) {
      const row = rows.at(-1);
      if (tag === "row") rows.push({ number: Number(r ?? (row?.number ?? 0) + 1), cells: [], end: 0 });
      if (tag === "c" && row) {
        const column = r ? columnOf(r) : (row.cells.at(-1)?.column ?? -1) + 1;
        row.cells.push((cell = { column, value: undefined, style: s, formula: false, start: startIndex, end: 0 }));
        [type, content, stored] = [t, "", false];
      }
      if (tag === "f" && cell) cell.formula = true;
      reading = tag === "v" || tag === "t";
    },
    text: (text) => void (reading && cell && (stored = Boolean((content += text)))),
    close(tag, { startIndex, endIndex }) {
      reading = false;
      if (tag === "row" && rows.length > 0) rows.at(-1)!.end = startIndex;
      if (tag === "sheetData") dataEnd = startIndex;
      if (tag !== "c" || !cell) return;
      // It must not pass for a gap, and be overwritten.
      cell.value = cell.formula && !stored && type !== "str" ? "a formula without a saved value" : valueOf(cell);
      cell.end = endIndex + 1;
      cell = undefined;
    },
  });
  return { rows, dataEnd };
}
