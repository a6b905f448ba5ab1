// What the cells of one column mean: gaps, numbers or levels.
import { InputError } from "../errors.ts";
import { remembered } from "../maps.ts";
import { parseNumber, spellsGap, spellsInfinity, type Table } from "./table.ts";

/** A table's cells in the light of --missing. */
export class Cells {
  /** The table's numbers, with those that stand for a gap as NaN. */
  readonly numbers: Float32Array | Float64Array;
  private readonly spellings: Set<string>;
  private readonly infinityIsGap: boolean;

  constructor(
    readonly table: Table,
    missing: string[] = [],
  ) {
    const all = [...missing, ...(table.hints.missing ?? [])];
    this.spellings = new Set(all.map((spelling) => spelling.trim().toLowerCase()));
    this.infinityIsGap = all.some(spellsInfinity);
    const codes = all.map((spelling) => parseNumber(spelling)).filter((code) => !Number.isNaN(code));
    if (this.infinityIsGap) codes.push(Infinity, -Infinity);
    const stored = table.numbers instanceof Float32Array ? codes.map(Math.fround) : codes;
    this.numbers =
      codes.length > 0 ? table.numbers.map((value) => (stored.includes(value) ? NaN : value)) : table.numbers;
  }

  number(row: number, column: number): number {
    return this.numbers[row * this.table.names.length + column];
  }

  private isWord(text: string): boolean {
    return (
      !spellsGap(text) &&
      !this.spellings.has(text.trim().toLowerCase()) &&
      !(this.infinityIsGap && spellsInfinity(text))
    );
  }

  /** The rows that hold neither a number nor a gap; at most `most` of them. */
  wordRows(column: number, most = Infinity): number[] {
    const found = [];
    for (const row of this.table.wordRows[column] ?? []) {
      if (this.isWord(this.table.text(row, column)) && found.push(row) >= most) break;
    }
    return found;
  }

  /** The same for every spelling of one value, such as "Yes", "yes " and "YES"; undefined for a gap. */
  key(row: number, column: number): string | undefined {
    const number = this.number(row, column);
    if (!Number.isNaN(number)) return String(number);
    const text = this.table.text(row, column);
    const isCode = !Number.isNaN(this.table.numbers[row * this.table.names.length + column]);
    const literal = text === "NA" && !this.spellings.has("na") && this.table.isLiteral?.(row, column);
    return !isCode && (literal || this.isWord(text)) ? levelKey(text) : undefined;
  }

  /** Each level in its commonest spelling, in an order that no row order changes, and each row's level (-1: a gap). */
  levels(column: number, declared: string[] = []): { levels: string[]; codes: Int32Array } {
    const spellings = new Map<string, Map<string, number>>(
      declared.map((level) => [levelKey(level), new Map([[level, Infinity]])]),
    );
    const keys = Array.from({ length: this.table.rows }, (_, row) => {
      const key = this.key(row, column);
      if (key === undefined) return key;
      const counts = remembered(spellings, key, () => new Map());
      const text = this.table.text(row, column).trim();
      counts.set(text, (counts.get(text) ?? 0) + 1);
      return key;
    });
    const sorted = [...new Set(keys)].filter((key) => key !== undefined).sort();
    const codeOf = new Map(sorted.map((key, code) => [key, code]));
    return {
      levels: sorted.map((key) => [...spellings.get(key)!].sort((a, b) => b[1] - a[1] || 0)[0][0]),
      codes: Int32Array.from(keys, (key) => (key === undefined ? -1 : codeOf.get(key)!)),
    };
  }

  /** Throws at the first word in a column of numbers. */
  demandNumbers(column: number): void {
    const [row] = this.wordRows(column, 1);
    if (row === undefined) return;
    const text = this.table.text(row, column).trim();
    if (spellsInfinity(text)) throw infinityError(this.table.place(row, column), text);
    const shown = text.length > 40 ? `${text.slice(0, 40)}...` : text;
    throw new InputError(
      `${this.table.place(row, column)}: "${shown}" is not a number, in a column of numbers. Correct it; or if it marks a gap, ` +
        `name it with --missing; or if the column is not numbers, use --categorical or leave it out with --columns`,
    );
  }
}

export const infinityError = (place: string, text: string): InputError =>
  new InputError(`${place} is ${text}, as log(0) leaves. If such cells are gaps, say so with --missing Inf`);

/** Letter case is ignored, but not in genotypes such as AA, Aa and aa. */
export function levelKey(text: string): string {
  const number = parseNumber(text);
  if (!Number.isNaN(number)) return String(number);
  const tidy = text.trim().replace(/\s+/g, " ").normalize();
  return /^(([a-z])\/?\2)+$/i.test(tidy) ? tidy : tidy.toLowerCase();
}
