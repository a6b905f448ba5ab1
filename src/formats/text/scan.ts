// The body of a delimited file to numbers, in one pass.
import { InputError } from "../../errors.ts";
import { limitSize, parseNumber, type Table } from "../../table/table.ts";
import {
  countLines,
  CR,
  decodeText,
  fieldEnd,
  LF,
  lineEnd,
  nextLine,
  QUOTE,
  skipBlanks,
  SPACE,
  splitRecord,
  TAB,
  unquote,
} from "./fields.ts";
import { concatenate } from "../document.ts";
import { isBlank } from "../header.ts";
import type { Layout } from "./layout.ts";

const [PLUS, COMMA, MINUS, POINT, ZERO, HASH] = [43, 44, 45, 46, 48, 35];
const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class Scanner {
  rows = 0;
  emptyRows = 0;
  /** Where scanning stopped: the start of a record that is not all there yet, or the end. */
  end = 0;
  readonly numbers: Float64Array;
  /** Each cell's first byte, and after each row's cells one more, past its line's end. */
  readonly starts: Uint32Array;
  readonly wordRows: Table["wordRows"] = [];
  private readonly bytes: Uint8Array;
  private readonly width: number;
  private readonly lastText: number;

  /** `text` ends with a whole line. Unless it is `final`, a quote may still run on past it. */
  constructor(
    text: Uint8Array,
    from: number,
    private readonly layout: Layout,
    private readonly final: boolean,
    private readonly lineAt: (offset: number) => number,
  ) {
    // With a line break at the end, no loop has to watch for the end.
    const ended = text.at(-1) === LF || text.at(-1) === CR;
    const bytes = (this.bytes = ended ? text : concatenate([text, Uint8Array.of(LF)]));
    this.width = layout.names.length;
    this.lastText = final ? bytes.findLastIndex((byte) => byte > SPACE) : bytes.length;
    const most = Math.min(countLines(bytes, from, bytes.length), Math.floor((bytes.length - from) / this.width)) + 2;
    limitSize(most - 2, this.width);
    this.numbers = new Float64Array(most * this.width);
    this.starts = new Uint32Array(most * (this.width + 1));
    for (let at = from; at >= 0 && (this.end = at) < bytes.length;) at = this.record(at);
    this.end = Math.min(this.end, text.length);
  }

  /** Returns where the next record starts, or -1 if this one is not all there. */
  private record(start: number): number {
    const { bytes, layout, width } = this;
    const first = skipBlanks(bytes, start, layout.delimiter);
    const blank = first >= bytes.length || bytes[first] === LF || bytes[first] === CR;
    // In a single column an empty line is how a spreadsheet saves a gap.
    if (blank && (width > 1 || start > this.lastText)) return nextLine(bytes, first);
    if (bytes[first] === layout.comment) return nextLine(bytes, lineEnd(bytes, first));
    const end = this.cells(layout.delimiter === SPACE ? first : start);
    // A line of nothing but delimiters is at most a few bytes a field.
    const suspect = end < 0 || (end - start < 4 * width && width > 1) || bytes[first] === HASH;
    if (suspect && (end < 0 || this.numbers.subarray(this.rows * width, (this.rows + 1) * width).every(Number.isNaN))) {
      const { fields, next } = splitRecord(bytes, start, layout, 2 * width + 1e4);
      const comment = bytes[first] === HASH && !layout.hashIds && (end < 0 || isBlank(fields.slice(1)));
      if (end < 0 || comment || isBlank(fields))
        for (const rows of this.wordRows) if (rows?.at(-1) === this.rows) rows.pop();
      if (comment) return nextLine(bytes, lineEnd(bytes, first));
      if (isBlank(fields)) return (this.emptyRows++, next);
      if (end === -2 && !this.final) return -1;
      if (end === -2) throw new InputError(`line ${this.lineAt(start)}: a quote opens and never closes`);
      if (end < 0)
        throw new InputError(
          `line ${this.lineAt(start)} (row "${fields[0].slice(0, 30)}") has ${fields.length} fields, and the table has ${width} columns`,
        );
    }
    this.rows++;
    return nextLine(bytes, end);
  }

  /** Returns the line's end; -1 for the wrong number of fields, -2 for an open quote. */
  private cells(from: number): number {
    const { bytes, numbers, starts, width } = this;
    const { delimiter, decimalComma } = this.layout;
    const point = decimalComma ? (delimiter === COMMA ? -1 : COMMA) : POINT;
    const base = this.rows * width;
    const place = this.rows * (width + 1);
    for (let column = 0, at = from; column < width; column++) {
      const start = (starts[place + column] = at);
      let byte = bytes[at];
      const quoted = byte === QUOTE;
      if (quoted) byte = bytes[++at];
      const negative = byte === MINUS ? 1 : 0;
      at += negative;
      byte = bytes[at];
      const firstDigit = at;
      let value = 0;
      let power = 0;
      for (; (byte - ZERO) >>> 0 < 10; byte = bytes[++at]) value = value * 10 + (byte - ZERO);
      let digits = at - firstDigit;
      if (byte === point) {
        for (byte = bytes[++at]; (byte - ZERO) >>> 0 < 10; byte = bytes[++at], power--)
          value = value * 10 + (byte - ZERO);
        digits -= power;
      }
      if (
        (byte | 32) === 101 &&
        (bytes[at + 1] === MINUS || bytes[at + 1] === PLUS) &&
        (bytes[at + 2] - ZERO) >>> 0 < 10 &&
        (bytes[at + 3] - ZERO) >>> 0 < 10
      ) {
        power += (44 - bytes[at + 1]) * (10 * (bytes[at + 2] - ZERO) + bytes[at + 3] - ZERO);
        byte = bytes[(at += 4)];
      }
      if (quoted) byte = byte !== QUOTE ? 0 : bytes[++at];
      if (
        digits > 0 &&
        digits < 25 &&
        power > -23 &&
        power < 23 &&
        (byte === delimiter || byte === LF || byte === CR)
      ) {
        numbers[base + column] = (power > 0 ? value * POWERS[power] : value / POWERS[-power]) * (1 - 2 * negative);
      } else {
        const spelledNa =
          at === start && byte === 78 && bytes[at + 1] === 65 && (bytes[at + 2] === delimiter || bytes[at + 2] === LF);
        numbers[base + column] = NaN;
        if (spelledNa) at += 2;
        else if (at > start || byte !== delimiter) at = this.oddCell(start, column);
        if (at < 0) return -2;
        byte = bytes[at];
      }
      const after = delimiter === SPACE ? skipBlanks(bytes, at) : at;
      if (after > at) byte = bytes[after];
      if (byte === LF || byte === CR) {
        starts[place + column + 1] = at + 1;
        return column === width - 1 ? after : -1;
      }
      at = after > at ? after : at + 1;
    }
    return -1;
  }

  private oddCell(start: number, column: number): number {
    const { bytes, layout } = this;
    const end = fieldEnd(bytes, start, layout);
    if (end <= start) return end;
    const first = bytes[start];
    const mayBeNumber = first <= 57 || first === 0xe2 || first === 0xc2 || first === TAB;
    const value = mayBeNumber ? parseNumber(unquote(decodeText(bytes, start, end), layout), layout.decimalComma) : NaN;
    if (Number.isNaN(value)) (this.wordRows[column] ??= []).push(this.rows);
    else this.numbers[this.rows * this.width + column] = value;
    return end;
  }
}
