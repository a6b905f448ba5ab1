import { range } from "../math/statistics.ts";
import type { Table } from "./table.ts";

/** Rows that are no longer wanted are let go once there are this many for each that is. */
const SLACK = 1.2;

interface Kept {
  row: number;
  priority: number;
  texts?: string[];
  /** Columns whose NA is a word. */
  literals?: number[];
}

/**
 * Copies of about `size` rows of a table that comes in pieces, in their order: those whose priority, from 0 to 1, is under
 * `size` over the number of rows. Where the pieces are cut never changes which they are.
 */
export class RowSample {
  private kept: Kept[] = [];
  private seen = 0;
  private first: Pick<Table, "names" | "hints" | "decimalComma"> | undefined;
  private numbers = new Float64Array(0);

  /** Unless it is `verbatim`, only words keep their spelling. */
  constructor(
    private readonly size: number,
    private readonly verbatim: boolean,
  ) {}

  private prune(rows: number): void {
    const width = this.first!.names.length;
    let to = 0;
    this.kept = this.kept.filter(
      ({ priority }, from) =>
        priority < this.size / rows && this.numbers.copyWithin(to++ * width, from * width, (from + 1) * width),
    );
  }

  add(table: Table, priorityOf: (row: number) => number): void {
    const { names, hints, decimalComma } = table;
    const [width, rows] = [names.length, this.seen + table.rows];
    this.first ??= { names, hints, decimalComma };
    const priorities = range(table.rows).map(priorityOf);
    const arriving = range(table.rows).filter((row) => priorities[row] < this.size / rows);
    const isFull = () => (this.kept.length + arriving.length) * width > this.numbers.length;
    if (isFull()) this.prune(rows);
    if (isFull()) {
      const old = this.numbers;
      this.numbers = new Float64Array(
        Math.ceil(SLACK * Math.max(this.size, this.kept.length + arriving.length)) * width,
      );
      this.numbers.set(old);
    }
    const { numbers } = this;
    const slots = new Map<number, Kept>();
    for (const row of arriving) {
      numbers.set(table.numbers.subarray(row * width, (row + 1) * width), this.kept.length * width);
      const texts = this.verbatim ? names.map((_, column) => table.text(row, column)) : undefined;
      slots.set(row, (this.kept[this.kept.length] = { row: this.seen + row, priority: priorities[row], texts }));
    }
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
    this.prune(this.seen);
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
      notes: [],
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
