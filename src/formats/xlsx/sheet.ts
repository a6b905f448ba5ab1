// A worksheet's cells, in flat arrays: a large sheet has tens of millions.
import { decodeText } from "../text/fields.ts";
import { textIn, walk, type Workbook } from "./workbook.ts";

export function columnLetters(column: number): string {
  return (column >= 26 ? columnLetters(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

function columnOf(reference: string): number {
  let column = 0;
  for (let i = 0; i < 3 && reference.charCodeAt(i) >= 65; i++) column = 26 * column + reference.charCodeAt(i) - 64;
  return column - 1;
}

const rowOf = (reference: string) => Number(/\d+/.exec(reference)?.[0]);

export interface SheetRow {
  number: number;
  /** Its cells are those from `first` up to `last`. */
  first: number;
  last: number;
  /** Where its closing tag starts. */
  end: number;
}

export interface Merge {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export class Sheet {
  readonly rows: SheetRow[] = [];
  readonly merges: Merge[] = [];
  readonly formulas = new Set<number>();
  /** For each cell: its column, its style, and its span in the XML. */
  readonly columns: Uint16Array;
  private readonly styles: Uint16Array;
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  /** Where the rows end. */
  dataEnd = 0;
  /** NaN where a cell holds a text or nothing. */
  readonly numbers: Float64Array;
  /** From 1, the place of its text among the shared strings and then the sheet's own. */
  private readonly textPlaces: Uint32Array;
  private readonly texts: string[];

  constructor(
    readonly xml: Uint8Array,
    private readonly workbook: Workbook,
  ) {
    // Every cell's tag starts with "<c" or ":c".
    let room = 0;
    for (let at = 0; at < xml.length; at++)
      room += Number(xml[at] === 99 && (xml[at - 1] === 60 || xml[at - 1] === 58));
    [this.columns, this.styles] = [new Uint16Array(room), new Uint16Array(room)];
    [this.starts, this.ends, this.textPlaces] = [new Uint32Array(room), new Uint32Array(room), new Uint32Array(room)];
    this.numbers = new Float64Array(room).fill(NaN);
    this.texts = [...workbook.strings];
  }

  value(cell: number): number | string | undefined {
    const number = this.numbers[cell];
    if (Number.isNaN(number)) return this.texts[this.textPlaces[cell] - 1];
    const { dates, epoch } = this.workbook;
    return dates[this.styles[cell]]
      ? new Date(epoch + Math.round(number * 864e5)).toJSON()?.replace(/(T00:00:00)?\.000Z$/, "")
      : number;
  }

  /** The cell of a row in this column, or -1. */
  cellAt({ first, last }: SheetRow, column: number): number {
    const { columns } = this;
    let cell = Math.min(last - 1, first + column - columns[first]);
    while (cell >= first && columns[cell] > column) cell--;
    return cell >= first && columns[cell] === column ? cell : -1;
  }

  private store(cell: number, type: string, content: string): void {
    const text = (value: string) => void (this.textPlaces[cell] = this.texts.push(value));
    // It must not pass for a gap.
    if (content === "")
      return this.formulas.has(cell) && type !== "str" ? text("a formula without a saved value") : undefined;
    if (type === "s") this.textPlaces[cell] = Number(content) + 1;
    else if (type === "b") text(content === "1" ? "TRUE" : "FALSE");
    else if (type === "" || type === "n") this.numbers[cell] = Number(content);
    else text(textIn(decodeText(this.xml, this.starts[cell], this.ends[cell])));
  }

  async read(): Promise<this> {
    const { rows, columns } = this;
    let [cell, open, type, content, reading] = [-1, false, "", "", false];
    await walk(this.xml, {
      open: (tag, { r, s, t = "", ref }, { startIndex }) => {
        const row = rows.at(-1);
        if (tag === "row")
          rows.push({ number: Number(r ?? (row?.number ?? 0) + 1), first: cell + 1, last: cell + 1, end: 0 });
        else if (tag === "c" && row && cell + 1 < columns.length) {
          columns[++cell] = r ? columnOf(r) : cell > row.first ? columns[cell - 1] + 1 : 0;
          this.styles[cell] = Number(s ?? 0);
          this.starts[cell] = startIndex;
          row.last = cell + 1;
          type = t;
          content = "";
          open = true;
        } else if (tag === "f" && open) this.formulas.add(cell);
        else if (tag === "mergeCell" && ref?.includes(":")) {
          const [from, to] = ref.split(":");
          this.merges.push({ top: rowOf(from), bottom: rowOf(to), left: columnOf(from), right: columnOf(to) });
        }
        reading = open && (tag === "v" || tag === "t");
      },
      text: (text) => void (reading && (content += text)),
      close: (tag, { startIndex, endIndex }) => {
        reading = false;
        if (tag === "row" && rows.length > 0) rows.at(-1)!.end = startIndex;
        if (tag === "sheetData") this.dataEnd = startIndex;
        if (tag !== "c" || !open) return;
        this.ends[cell] = endIndex + 1;
        this.store(cell, type, content);
        open = false;
      },
    });
    return this;
  }
}
