import { type Table } from "./table.ts";

/** Whenever there are too many rows, the threshold falls to this share of itself. */
const TIGHTENING = 0.9;

interface Kept {
  row: number;
  priority: number;
  texts?: string[];
  /** Columns whose NA is a word. */
  literals?: number[];
}

/** The rows that a threshold on `priorities` lets through, and that threshold: the highest that leaves at most `room`. */
export function tighten(priorities: ArrayLike<number>[], room: number, from = 1): number {
  let threshold = from;
  for (; threshold > 1e-12; threshold *= TIGHTENING) {
    let count = 0;
    for (const part of priorities)
      for (let i = 0; i < part.length && count <= room; i++) count += Number(part[i] < threshold);
    if (count <= room) break;
  }
  return threshold;
}

/**
 * Copies of at most `capacity` rows of a table that comes in pieces: those of the lowest priority, from 0 to 1,
 * in their order. Where the pieces are cut never changes which they are.
 */
export class RowSample {
  private kept: Kept[] = [];
  private threshold = 1;
  private seen = 0;
  private first: Omit<Table, "text" | "place" | "isLiteral" | "numbers" | "wordRows"> | undefined;
  private numbers = new Float64Array(0);

  /** Unless it is `verbatim`, only words keep their spelling. */
  constructor(
    private readonly capacity: number,
    private readonly verbatim: boolean,
  ) {}

  add(table: Table, priorities: Float64Array): void {
    const { names, hints, decimalComma } = table;
    const width = names.length;
    if (!this.first) this.numbers = new Float64Array(this.capacity * width);
    this.first ??= { rows: 0, names, hints, decimalComma, notes: [] };
    const { numbers } = this;
    let arriving = 0;
    for (const priority of priorities) arriving += Number(priority < this.threshold);
    if (this.kept.length + arriving > this.capacity) {
      this.threshold = tighten([this.kept.map(({ priority }) => priority), priorities], this.capacity, this.threshold);
      let to = 0;
      this.kept = this.kept.filter(
        ({ priority }, from) =>
          priority < this.threshold && numbers.copyWithin(to++ * width, from * width, (from + 1) * width),
      );
    }
    const slots = new Map<number, Kept>();
    priorities.forEach((priority, row) => {
      if (priority >= this.threshold || this.kept.length === this.capacity) return;
      numbers.set(table.numbers.subarray(row * width, (row + 1) * width), this.kept.length * width);
      const texts = this.verbatim ? names.map((_, column) => table.text(row, column)) : undefined;
      slots.set(row, (this.kept[this.kept.length] = { row: this.seen + row, priority, texts }));
    });
    table.wordRows.forEach((rows, column) => {
      for (const row of rows ?? []) {
        const slot = slots.get(row);
        const text = slot && ((slot.texts ??= [])[column] ??= table.text(row, column));
        if (text === "NA" && table.isLiteral?.(row, column)) (slot!.literals ??= []).push(column);
      }
    });
    this.seen += table.rows;
  }

  table(): Table {
    const { kept, first } = this;
    const { names } = first!;
    const numbers = this.numbers.subarray(0, kept.length * names.length);
    const wordRows: Table["wordRows"] = [];
    kept.forEach(({ texts }, row) =>
      texts?.forEach(
        (text, column) =>
          text && Number.isNaN(numbers[row * names.length + column]) && (wordRows[column] ??= []).push(row),
      ),
    );
    return {
      ...first!,
      rows: kept.length,
      numbers,
      wordRows,
      text: (row, column) =>
        kept[row].texts?.[column] ?? String(numbers[row * names.length + column]).replace("NaN", ""),
      isLiteral: (row, column) => kept[row].literals?.includes(column) ?? false,
      place: (row, column) => `row ${kept[row].row + 1}, column ${column + 1} "${names[column]}"`,
    };
  }
}
