// Writes a delimited file again: its own bytes, with only the changed cells and added rows put in.
import { type Changes, changedValue, outputRow, type Value } from "../../table/changes.ts";
import { parseNumber, type Table } from "../../table/table.ts";
import { CR, decodeText, encodeText, LF, lineEnd, nextLine, SPACE, TAB } from "./fields.ts";
import type { Layout } from "./layout.ts";

const CHUNK = 1 << 20;
const POWERS = Float64Array.from({ length: 10 }, (_, power) => 10 ** power);

/** Gathers small pieces into chunks. */
class Output {
  readonly ready: Uint8Array[] = [];
  private chunk = new Uint8Array(CHUNK);
  private view = new DataView(this.chunk.buffer);
  private used = 0;
  private readonly source: DataView;

  constructor(private readonly bytes: Uint8Array) {
    this.source = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  flush(): void {
    if (this.used === 0) return;
    this.ready.push(this.chunk.subarray(0, this.used));
    this.chunk = new Uint8Array(CHUNK);
    this.view = new DataView(this.chunk.buffer);
    this.used = 0;
  }

  /** The spans between gaps are short, and a loop over words beats making a view of each. */
  copy(from: number, to: number): void {
    if (to - from > 1024) return this.append(this.bytes.subarray(from, to));
    if (this.used + 1100 > CHUNK) this.flush();
    const { view, source } = this;
    let [at, used] = [from, this.used];
    for (; at + 4 <= to; at += 4, used += 4) view.setInt32(used, source.getInt32(at, true), true);
    for (; at < to; at++, used++) view.setUint8(used, source.getUint8(at));
    this.used = used;
  }

  append(part: Uint8Array): void {
    if (this.used + part.length > CHUNK) this.flush();
    if (part.length > CHUNK) return void this.ready.push(part);
    this.chunk.set(part, this.used);
    this.used += part.length;
  }

  /** Writes a short decimal's digits directly; false if the number is not one. */
  decimal(value: number, point: number): boolean {
    const size = Math.abs(value);
    let decimals = size < 2 ? 9 : size < 20 ? 8 : size < 2000 ? 6 : 3;
    let digits = Math.round(size * POWERS[decimals]);
    if (digits > 0x7fffffff || digits / POWERS[decimals] !== size) return false;
    if (this.used + 16 > CHUNK) this.flush();
    digits |= 0;
    for (; decimals > 0 && digits % 10 === 0; decimals--) digits = (digits / 10) | 0;
    let length = decimals + 1;
    while (length < 10 && digits >= POWERS[length]) length++;
    if (value < 0) this.chunk[this.used++] = 45;
    this.used += decimals > 0 ? length + 1 : length;
    for (let at = this.used, place = 0; place < length; place++, digits = (digits / 10) | 0) {
      if (place === decimals && place > 0) this.chunk[--at] = point;
      this.chunk[--at] = 48 + (digits % 10);
    }
    return true;
  }
}

export function quoteField(text: string, delimiter: string, always = false): string {
  return always || text.includes(delimiter) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function spell(value: Value, { decimalComma, delimiter, quote, quotesText }: Layout): string {
  const mark = String.fromCharCode(delimiter);
  if (typeof value === "number")
    return quoteField(decimalComma ? String(value).replace(".", ",") : String(value), mark);
  if (quote) return /^[\w.+-]+$/.test(value) ? value : `'${value.replace(/['\\]/g, "\\$&")}'`;
  return quoteField(
    value,
    mark,
    value === "NA" || (quotesText && Number.isNaN(parseNumber(value, decimalComma)) && !/^(TRUE|FALSE)$/.test(value)),
  );
}

/** Where the cells of a scanned text lie. */
export class Spans {
  constructor(
    readonly bytes: Uint8Array,
    private readonly starts: Uint32Array,
    private readonly layout: Layout,
  ) {}

  start(row: number, column: number): number {
    return this.starts[row * (this.layout.names.length + 1) + column];
  }

  end(row: number, column: number): number {
    let end = this.start(row, column + 1) - 1;
    if (this.layout.delimiter === SPACE) while (this.bytes[end - 1] === SPACE || this.bytes[end - 1] === TAB) end--;
    return end;
  }

  raw(row: number, column: number): Uint8Array {
    return this.bytes.subarray(this.start(row, column), this.end(row, column));
  }
}

/** A level is written with the very bytes of a cell that has it, if they are not UTF-8 and so did not survive decoding. */
function levelWriter(table: Table, spans: Spans, layout: Layout) {
  const known = new Map<string, Uint8Array>();
  return (value: Value, column: number) => {
    if (typeof value === "number") return encodeText(spell(value, layout));
    const key = `${column} ${value}`;
    if (!known.has(key)) {
      const row = value.includes("\ufffd")
        ? table.wordRows[column]?.find((other) => table.text(other, column).trim() === value)
        : undefined;
      known.set(key, row === undefined ? encodeText(spell(value, layout)) : spans.raw(row, column));
    }
    return known.get(key)!;
  };
}

/** `end` is where this text's part of the file ends. */
export function* patchText(
  table: Table,
  spans: Spans,
  layout: Layout,
  end: number,
  changes: Changes,
): Iterable<Uint8Array> {
  const { bytes } = spans;
  const { starts, columns, added } = changes;
  const output = new Output(bytes);
  const encode = levelWriter(table, spans, layout);
  const point = layout.decimalComma ? 44 : 46;
  const last = table.names.length - 1;
  let done = 0;
  const patchRow = (row: number) => {
    for (let index = starts[row]; index < starts[row + 1]; index++) {
      const value = changedValue(changes, index);
      if (value === undefined) continue;
      output.copy(done, spans.start(row, columns[index]));
      done = spans.end(row, columns[index]);
      if (typeof value === "string" || point === layout.delimiter || !output.decimal(value, point))
        output.append(encode(value, columns[index]));
    }
  };
  const firstEnd = lineEnd(bytes, 0);
  const newline = encodeText(decodeText(bytes, firstEnd, nextLine(bytes, firstEnd)) || "\n");
  const blank = encodeText(layout.quote ? "?" : layout.delimiter === SPACE || layout.quotesText ? "NA" : "");
  const addRow = (index: number) => {
    const { before } = added[index];
    const place = before > 0 ? nextLine(bytes, lineEnd(bytes, spans.end(before - 1, last))) : spans.start(0, 0);
    const unended = place > 0 && bytes[place - 1] !== LF && bytes[place - 1] !== CR && before > 0;
    output.copy(done, (done = place));
    if (unended) output.append(newline);
    outputRow(
      table,
      changes,
      table.rows + index,
      (row, column) => (row < 0 ? blank : spans.raw(row, column)),
      encode,
    ).forEach((cell, column) => {
      if (column > 0) output.append(Uint8Array.of(layout.delimiter));
      output.append(cell);
    });
    if (!unended) output.append(newline);
  };
  for (let row = 0, next = 0; row <= table.rows; row++) {
    while (next < added.length && added[next].before === row) addRow(next++);
    if (row < table.rows) patchRow(row);
    if (output.ready.length > 0) yield* output.ready.splice(0);
  }
  output.copy(done, end);
  output.flush();
  yield* output.ready;
}
