import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";

/** What a file's format says about its columns. */
export interface Hints {
  /** Exactly these columns are data. */
  data?: number[];
  ids?: number[];
  annotation?: number[];
  /** Declared categorical columns, with their levels. */
  levels?: Map<number, string[]>;
  /** Columns that it declares to be text. */
  texts?: number[];
  /** It is a matrix, with its samples along this axis. */
  samples?: "rows" | "columns";
  /** Only cells that are not 0 are stored, so 0 is a value. */
  sparse?: boolean;
  /** No option says which row is the header. */
  guessedHeader?: boolean;
  /** What it says of each row besides the table, by name: AnnData's obs. */
  rowLabels?: Map<string, string[]>;
  /** Columns that can hold only whole numbers. */
  integers?: number[];
}

/** A rectangle of cells as a reader found it, before anything is decided about them. */
export interface Table {
  rows: number;
  names: string[];
  /** Row-major; NaN where a cell is not a number. It may be the caller's own array, so it is never written to. */
  numbers: Float32Array | Float64Array;
  /** For each column, the rows that hold text. A reader may leave out those that plainly spell a gap. */
  wordRows: (number[] | undefined)[];
  text(row: number, column: number): string;
  /** Whether a cell is marked as text, as by quotes, so that "NA" there is a level. */
  isLiteral?(row: number, column: number): boolean;
  /** Whether a cell must never be overwritten, as a formula must not. */
  isFixed?(row: number, column: number): boolean;
  /** Where a cell is, as the user would look for it. */
  place(row: number, column: number): string;
  hints: Hints;
  /** Things about the reading that the user should hear. */
  notes: string[];
  decimalComma?: boolean;
}

export const MOST_CELLS = 4e8;
export const MOST_COLUMNS = 1e6;

export function limitSize(rows: number, columns: number): void {
  if (columns > MOST_COLUMNS)
    throw new InputError(`${columns} columns are past the limit of 1,000,000: put the long axis in the rows`);
  if (rows * columns > MOST_CELLS)
    throw new InputError(`${rows} x ${columns} cells are past the limit of 400 million in memory`);
}

export const plainPlace =
  (names: string[], firstRow = 0) =>
  (row: number, column: number) =>
    `row ${firstRow + row + 1}, column "${names[column]}"`;

export const numberedNames = (count: number): string[] => Array.from({ length: count }, (_, j) => `V${j + 1}`);

export function tableOfNumbers(
  rows: number,
  names: string[],
  numbers: Float32Array | Float64Array,
  firstRow = 0,
): Table {
  const text = (row: number, column: number) => {
    const value = numbers[row * names.length + column];
    if (Number.isNaN(value)) return "";
    if (!(numbers instanceof Float32Array)) return String(value);
    // The shortest spelling that reads back as the same f32.
    return String(
      [7, 8, 9].map((digits) => Number(value.toPrecision(digits))).find((short) => Math.fround(short) === value),
    );
  };
  return {
    rows,
    names,
    numbers,
    wordRows: [],
    text,
    place: plainPlace(names, firstRow),
    hints: { data: names.map((_, j) => j) },
    notes: [],
  };
}

/** From values of any type. Text that spells a number is that number, as spreadsheets often store it. */
export function tableOfValues(
  rows: number,
  names: string[],
  valueAt: (row: number, column: number) => unknown,
  firstRow = 0,
): Table {
  limitSize(rows, names.length);
  const numbers = new Float64Array(rows * names.length);
  const wordRows: Table["wordRows"] = [];
  const text = (row: number, column: number) => spell(valueAt(row, column));
  for (let row = 0, cell = 0; row < rows; row++) {
    for (let column = 0; column < names.length; column++, cell++) {
      const value = valueAt(row, column);
      const word = typeof value === "number" ? "" : spell(value);
      numbers[cell] = typeof value === "number" ? value : parseNumber(word);
      if (word !== "" && Number.isNaN(numbers[cell])) (wordRows[column] ??= []).push(row);
    }
  }
  return { rows, names, numbers, wordRows, text, place: plainPlace(names, firstRow), hints: {}, notes: [] };
}

/** A view of a table's cells, whose rows are `rowOf` the table's. */
function viewOf(
  table: Table,
  rowOf: (row: number) => number,
  own: Pick<Table, "rows" | "numbers" | "wordRows">,
): Table {
  const moved = <T>(at?: (row: number, column: number) => T) =>
    at && ((row: number, column: number) => at(rowOf(row), column));
  const { text, place, isLiteral, isFixed } = table;
  return {
    ...table,
    ...own,
    text: moved(text)!,
    place: moved(place)!,
    isLiteral: moved(isLiteral),
    isFixed: moved(isFixed),
  };
}

export function withoutFirstRows(table: Table, count: number): Table {
  if (count === 0) return table;
  const wordRows = table.wordRows.map((rows) => {
    const later = rows?.filter((row) => row >= count).map((row) => row - count);
    return later?.length ? later : undefined;
  });
  const numbers = table.numbers.subarray(count * table.names.length);
  return viewOf(table, (row) => row + count, { rows: table.rows - count, numbers, wordRows });
}

/** Some of a table's rows. Its `wordRows` list every cell of a column with words that is not a number. */
export function withRows(table: Table, rows: number[]): Table {
  const width = table.names.length;
  const numbers = new (table.numbers instanceof Float32Array ? Float32Array : Float64Array)(rows.length * width);
  rows.forEach((row, i) => numbers.set(table.numbers.subarray(row * width, (row + 1) * width), i * width));
  const wordRows = table.wordRows.map(
    (own, j) => own && range(rows.length).filter((i) => Number.isNaN(numbers[i * width + j])),
  );
  return viewOf(table, (row) => rows[row], { rows: rows.length, numbers, wordRows });
}

function spell(value: unknown): string {
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  if (value instanceof Date) return value.toJSON()?.replace("T00:00:00.000Z", "") ?? "";
  return typeof value === "object"
    ? JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part))
    : String(value);
}

const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const GROUPED = {
  point: /^[-+]?[1-9]\d{0,2}([,'’ \u00a0\u202f]\d{3})+(\.\d*)?$/,
  comma: /^[-+]?[1-9]\d{0,2}([.'’ \u00a0\u202f]\d{3})+(,\d*)?$/,
};

/** NaN unless the text is a number, as a program or a spreadsheet in any locale writes one. */
export function parseNumber(text: string, decimalComma = false): number {
  if (!decimalComma && NUMBER.test(text)) return Number(text);
  let plain = text.trim().replace("\u2212", "-");
  if (GROUPED[decimalComma ? "comma" : "point"].test(plain))
    plain = plain.replace(decimalComma ? /[^-+\d,]/g : /[^-+\d.]/g, "");
  else if (decimalComma && plain.includes(".")) return NaN;
  if (decimalComma) plain = plain.replace(",", ".");
  return NUMBER.test(plain) ? Number(plain) : NaN;
}

const GAP_SPELLINGS = new Set(["", "na", "n/a", "#n/a", "nan", "-nan", "null", "?", ".", "<na>"]);
export const spellsGap = (text: string): boolean => GAP_SPELLINGS.has(text.trim().toLowerCase());
export const spellsInfinity = (text: string): boolean => /^[-+]?(inf|infinity|∞)$/i.test(text.trim());
