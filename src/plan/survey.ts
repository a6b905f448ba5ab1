// What the plan knows of a table. It is the same whether the table is in memory or comes in pieces.
import { withHost } from "../backends/wasm/index.ts";
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { summariseColumns, type Summary } from "../routines/scale.ts";
import { Cells } from "../table/cells.ts";
import { RowSample } from "../table/rowSample.ts";
import { type Table, withoutFirstRows, withRows } from "../table/table.ts";
import { labelRowsOf } from "./labels.ts";

/** Exact, over all of a column. */
export interface Facts {
  /** Its numbers. */
  count: number;
  least: number;
  most: number;
  /** Its first few words, those that state a limit aside. */
  words: string[];
  /** The error to give if it must hold numbers and has a word. */
  complaint?: InputError;
  /** Some cell states a limit, as <LOD does. */
  censored: boolean;
}

export interface Survey {
  names: string[];
  /** Without the label rows. */
  rows: number;
  /** Each label row's cells. */
  labels: string[][];
  facts: Facts[];
  /** Rows from all over the table; all of them, if it is small. */
  sample: Cells;
  /** If the table is in memory: all of it, and its columns' summaries, which the fit need not make again. */
  whole?: { cells: Cells; summaries: Summary[] };
  /** Another pass, over the first `most` rows. */
  forEachRow(visit: (cells: Cells, row: number) => void, most?: number): Promise<void>;
}

export type Pieces = () => AsyncIterable<Table>;

export const WORDS_LOOKED_AT = 200;
const SAMPLE_CELLS = 1e5;

const sampleSize = (width: number) =>
  Math.round(Math.min(4096, Math.max(SAMPLE_CELLS / width, Math.min(256, 1e6 / width), 16)));

/** Multiples of the golden ratio spread evenly, and fall in step with no period of a table's rows. */
const priorityOf = (row: number) => (row * 0.6180339887498949) % 1;

function sampleOf(table: Table): Table {
  const threshold = sampleSize(table.names.length) / table.rows;
  if (threshold >= 1) return table;
  const rows = [];
  for (let row = 0; row < table.rows; row++) if (priorityOf(row) < threshold) rows.push(row);
  return withRows(table, rows);
}

function addFacts(facts: Facts[], cells: Cells, summaries: Summary[]): void {
  summaries.forEach(({ count, least, most }, column) => {
    const own = (facts[column] ??= {
      count: 0,
      least: Infinity,
      most: -Infinity,
      words: [],
      complaint: undefined,
      censored: false,
    });
    own.count += count;
    if (least < own.least) own.least = least;
    if (most > own.most) own.most = most;
    for (const row of cells.table.wordRows[column] ?? []) {
      if (own.words.length >= WORDS_LOOKED_AT) break;
      const text = cells.table.text(row, column);
      if (cells.limitIn(text) !== undefined) own.censored = true;
      else if (cells.isWord(text) && own.words.push(text.trim()) === 1) own.complaint = cells.complaintAt(row, column);
    }
  });
}

export interface Surveying {
  missing: string[];
  threads?: number;
  /** Sees each piece's data rows too, so that a fit's sample needs no pass of its own. */
  alongside?(cells: Cells, before: number): void;
}

export async function surveyTable(source: Table | Pieces, { missing, threads, alongside }: Surveying): Promise<Survey> {
  let labels: string[][] | undefined;
  const bodyOf = (table: Table) => {
    labels ??= labelRowsOf(table, missing);
    return withoutFirstRows(table, labels.length);
  };
  const whole = typeof source === "function" ? undefined : new Cells(bodyOf(source), missing);
  async function* pieces(): AsyncIterable<Cells> {
    if (whole) return yield whole;
    let first = true;
    for await (const table of (source as Pieces)()) {
      yield new Cells(first ? bodyOf(table) : table, missing);
      first = false;
    }
  }

  const facts: Facts[] = [];
  let [rows, summaries] = [0, [] as Summary[]];
  let sampler: RowSample | undefined;
  for await (const cells of pieces()) {
    const { table, numbers } = cells;
    const width = table.names.length;
    const grid = { rows: table.rows, values: numbers, pitch: width, offsets: new Uint32Array(range(width)) };
    summaries = await withHost((host) => (host.expect(100 * numbers.length), summariseColumns(host, grid)), threads);
    addFacts(facts, cells, summaries);
    if (!whole) (sampler ??= new RowSample(sampleSize(width), true)).add(table, (row) => priorityOf(rows + row));
    alongside?.(cells, rows);
    rows += table.rows;
  }
  if (rows === 0) throw new InputError("there are no data rows");
  const sample = whole ? sampleOf(whole.table) : sampler!.table();
  return {
    names: sample.names,
    rows,
    labels: labels!,
    facts,
    sample: sample === whole?.table ? whole : new Cells(sample, missing),
    whole: whole && { cells: whole, summaries },
    async forEachRow(visit, most = Infinity) {
      let left = most;
      for await (const cells of pieces()) {
        for (let row = 0; row < cells.table.rows; row++) {
          if (left-- === 0) return;
          visit(cells, row);
        }
      }
    },
  };
}

/** A column's known, finite numbers in the sample: about `most` of them, from all over it. */
export function numbersIn({ sample }: Survey, column: number, most = Infinity): number[] {
  const { rows } = sample.table;
  const step = Math.max(1, Math.floor(rows / most));
  const found = [];
  for (let start = 0; start < step && found.length < most / 2; start++) {
    for (let row = start; row < rows; row += step) {
      const value = sample.number(row, column);
      if (Number.isFinite(value)) found.push(value);
    }
  }
  return found;
}
