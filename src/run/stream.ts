// Files that do not fit in memory: a model is fitted on a sample of the rows, and then all rows stream through it.
import type { Document } from "../formats/document.ts";
import { conversion, leftBehind, type OpenFile, wrap, writeDocument } from "../formats/index.ts";
import { clamp, range, thin } from "../math/statistics.ts";
import type { Settings } from "../options.ts";
import type { Chunks } from "../platform/types.ts";
import { Random } from "../random.ts";
import { Cells } from "../table/cells.ts";
import { selectColumns } from "../table/select.ts";
import type { Table } from "../table/table.ts";
import type { Names } from "./file.ts";
import { Applier, type Model } from "./model.ts";
import type { Report } from "./report.ts";
import { withSession } from "./session.ts";

/** Working in memory takes about this many times a file's size. */
export const MEMORY_PER_BYTE = 9;
/** Fitting takes about this many bytes for each cell of the sample, its copies and the garbage between collections included. */
const MEMORY_PER_SAMPLED_CELL = 130;

export const pieceSize = (memory: number): number => clamp(Math.floor(memory / 256), 1 << 16, 4 << 20);

/** A reservoir sample of the file's rows, as a table. */
export async function sampleRows(
  file: OpenFile,
  memory: number,
  settings: Settings,
): Promise<{ table: Table; rows: number }> {
  const random = new Random(settings.seed, "sample");
  const slots: { row: number; words: Map<number, string> | undefined; outOfFit: boolean }[] = [];
  let kept: (Pick<Table, "names" | "hints" | "decimalComma"> & { numbers: Float64Array }) | undefined;
  let seen = 0;
  let coded: number[] | undefined;
  for await (const { table } of file.pieces(pieceSize(memory))) {
    const { names, hints, decimalComma } = table;
    const width = names.length;
    const capacity = Math.max(1000, Math.floor(memory / MEMORY_PER_SAMPLED_CELL / width));
    kept ??= { names, hints, decimalComma, numbers: new Float64Array(capacity * width) };
    const outOfFit = new Set(hints.outOfFit);
    const slotOf = new Map<number, (typeof slots)[number]>();
    for (let row = 0; row < table.rows; row++, seen++) {
      const slot = seen < capacity ? seen : random.below(seen + 1);
      if (slot >= capacity) continue;
      kept.numbers.set(table.numbers.subarray(row * width, (row + 1) * width), slot * width);
      slotOf.set(row, (slots[slot] = { row: seen, words: undefined, outOfFit: outOfFit.has(row) }));
    }
    // A code such as 007 is more than its number.
    const isCode = (row: number, column: number) =>
      Number.isInteger(table.numbers[row * width + column]) && /^0\d/.test(table.text(row, column));
    coded ??= [
      ...range(width).filter((column) => thin(table.rows, 60).some((row) => isCode(row, column))),
      ...selectColumns(names, settings.categorical ?? [], "--categorical"),
    ];
    for (const [row, slot] of slotOf)
      for (const column of coded)
        if (!Number.isNaN(table.numbers[row * width + column]))
          (slot.words ??= new Map()).set(column, table.text(row, column));
    const cells = new Cells(table);
    table.wordRows.forEach((rows, column) => {
      for (const row of rows ?? []) {
        const slot = slotOf.get(row);
        if (slot && cells.key(row, column) !== undefined)
          (slot.words ??= new Map()).set(column, table.text(row, column));
      }
    });
    settings.onProgress?.({ phase: "sampling rows", done: seen, total: 0 });
    settings.signal?.throwIfAborted();
  }

  const { names, hints, decimalComma, numbers: unsorted } = kept!;
  const width = names.length;
  // In the file's order, so that a column of row numbers still counts up.
  const order = slots.map((_, slot) => slot).sort((a, b) => slots[a].row - slots[b].row);
  const numbers = new Float64Array(order.length * width);
  const wordRows: Table["wordRows"] = [];
  order.forEach((slot, row) => {
    numbers.set(unsorted.subarray(slot * width, (slot + 1) * width), row * width);
    for (const column of slots[slot].words?.keys() ?? [])
      if (Number.isNaN(numbers[row * width + column])) (wordRows[column] ??= []).push(row);
  });
  const table: Table = {
    rows: order.length,
    names,
    numbers,
    wordRows,
    decimalComma,
    text: (row, column) =>
      slots[order[row]].words?.get(column) ?? String(numbers[row * width + column]).replace("NaN", ""),
    isLiteral: () => true,
    place: (row, column) => `row ${slots[order[row]].row + 1}, column ${column + 1} "${names[column]}"`,
    hints: { ...hints, outOfFit: order.flatMap((slot, row) => (slots[slot].outOfFit ? row : [])) },
    notes: [],
  };
  return { table, rows: seen };
}

export interface Streaming {
  names: Names;
  memory: number;
  /** All the rows, for progress, if that is known. */
  rows?: number;
  /** Takes the output as it is made. With `settings.errors` the output is the standard errors. */
  consume(output: Chunks): Promise<void>;
}

export function streamThrough(
  model: Model,
  file: OpenFile,
  settings: Settings,
  { names, memory, rows = 0, consume }: Streaming,
): Promise<Report> {
  const started = performance.now();
  return withSession(settings, 0, async (session) => {
    const applier = new Applier(model, session);
    const pieces = file.pieces(pieceSize(memory))[Symbol.asyncIterator]();
    let next = await pieces.next();
    const delimiter = conversion(file, next.value as Document, names.input, names.output);
    if (delimiter) leftBehind(next.value as Document).forEach(session.warn);
    async function* output() {
      for (let done = 0, first = true; !next.done; first = false) {
        const piece = next.value;
        await session.pause("streaming rows", done, rows);
        const { changes, errors } = await applier.fill(piece.table, true);
        done += piece.table.rows;
        next = await pieces.next();
        yield* writeDocument(piece, errors ?? changes, delimiter, first, next.done);
      }
      applier.report(started);
    }
    await consume(wrap(output(), names.output, delimiter ? undefined : file.utf16));
    return applier.report(started);
  });
}
