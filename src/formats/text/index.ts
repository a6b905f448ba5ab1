import { InputError } from "../../errors.ts";
import type { Chunks } from "../../platform/types.ts";
import type { Table } from "../../table/table.ts";
import { concatenate, type Document, type ReadOptions } from "../document.ts";
import { dropFooter } from "../footer.ts";
import { findLayout } from "./dialects.ts";
import { countLines, CR, decodeText, LF, QUOTE, unquote } from "./fields.ts";
import type { Layout } from "./layout.ts";
import { Scanner } from "./scan.ts";
import { patchText, Spans } from "./write.ts";

/** The longest line, or run of lines inside one quote. */
const MOST_RECORD_BYTES = 64e6;
/** A piece this long holds any head, so that its layout is that of the whole file. */
const HEAD_BYTES = 4e6;

/** A run of whole rows. `bytes` is its part of the file, which in the first piece begins with the head. */
export interface TextPiece extends Document {
  bytes: Uint8Array;
  headLength: number;
  rowStart(row: number): number;
}

function readPiece(
  bytes: Uint8Array,
  from: number,
  layout: Layout,
  final: boolean,
  linesBefore: number,
  rowsBefore: number,
): TextPiece {
  const { names, format, extras, decimalComma } = layout;
  const lineAt = (offset: number) => linesBefore + countLines(bytes, 0, offset) + 1;
  const { rows, emptyRows, numbers, starts, wordRows, end } = new Scanner(bytes, from, layout, final, lineAt);
  const spans = new Spans(bytes, starts, layout);
  const text = (row: number, column: number) =>
    unquote(decodeText(bytes, spans.start(row, column), spans.end(row, column)), layout);
  const place = (row: number, column: number) => {
    const id = column > 0 && wordRows[0] ? ` "${text(row, 0).slice(0, 30)}"` : "";
    return `line ${lineAt(spans.start(row, 0))} (row ${rowsBefore + row + 1}${id}), column ${column + 1} "${names[column]}"`;
  };
  const notes = emptyRows > 0 ? ["Rows with nothing but delimiters were left as they are."] : [];
  if (final && layout.declaredRows !== undefined && layout.declaredRows !== rowsBefore + rows) {
    notes.push(`The file's head declares ${layout.declaredRows} rows, and it has ${rowsBefore + rows}.`);
  }
  const table: Table = {
    rows,
    names,
    numbers: numbers.subarray(0, rows * names.length),
    wordRows,
    text,
    place,
    hints: layout.hints,
    notes,
    decimalComma,
  };
  const quoted = (row: number, column: number) => bytes[spans.start(row, column)] === QUOTE;
  // Where even numbers are quoted, quotes say nothing.
  const quotesAll =
    names.every((_, column) => quoted(0, column)) && numbers.subarray(0, names.length).some(Number.isFinite);
  table.isLiteral = (row, column) => !quotesAll && quoted(row, column);
  const footer = final && layout.plain ? dropFooter(table) : [];
  if (rowsBefore === 0) notes.push(...(layout.notes ?? []));
  return {
    format,
    table,
    extras: [...extras, ...footer],
    delimiter: layout.plain ? String.fromCharCode(layout.delimiter) : undefined,
    write: (changes) => patchText(table, spans, layout, end, changes),
    bytes: bytes.subarray(0, end),
    headLength: from,
    rowStart: (row) => spans.start(row, 0),
  };
}

export function readText(bytes: Uint8Array, options: ReadOptions): TextPiece {
  const layout = findLayout(bytes, options);
  return readPiece(bytes, layout.bodyStart, layout, true, 0, 0);
}

/** Enough lines for any footer, which only the last piece looks for. */
const HELD_LINES = 16;

/** Where a whole line near the end ends. A CR at the very end may be half of a CRLF. */
function wholeLines(bytes: Uint8Array): number {
  const mark = bytes.includes(LF) ? LF : CR;
  let last = bytes.lastIndexOf(mark, -2);
  for (let held = 0; held < HELD_LINES && last > bytes.length / 2; held++) last = bytes.lastIndexOf(mark, last - 1);
  return last + 1;
}

/** The file in pieces of about `size` bytes. */
export async function* streamText(chunks: Chunks, options: ReadOptions, size: number): AsyncIterable<TextPiece> {
  let layout: Layout | undefined;
  let held: Uint8Array[] = [];
  let [length, wanted, lines, rows] = [0, Math.max(size, HEAD_BYTES), 0, 0];
  const take = (final: boolean) => {
    const all = concatenate(held);
    const bytes = final ? all : all.subarray(0, wholeLines(all));
    let piece: TextPiece | undefined;
    if (
      final ||
      (layout ? bytes.length > 0 : countLines(bytes, 0, bytes.length) > 5 || length > MOST_RECORD_BYTES / 2)
    ) {
      const from = layout ? 0 : (layout = findLayout(bytes.length > 0 ? bytes : all, options)).bodyStart;
      piece = readPiece(bytes, from, layout, final, lines, rows);
      lines += countLines(piece.bytes, 0, piece.bytes.length);
      rows += piece.table.rows;
    }
    held = [all.subarray(piece?.bytes.length ?? 0)];
    length = held[0].length;
    if (length > MOST_RECORD_BYTES)
      throw new InputError(`line ${lines + 1} is past the limit of 64 MB, or opens a quote that never closes`);
    wanted = length + Math.max(size, length);
    return piece;
  };
  for await (const chunk of chunks) {
    held.push(chunk);
    const piece = (length += chunk.length) >= wanted && take(false);
    if (piece) yield piece;
  }
  yield take(true)!;
}
