// How a text file is laid out, from its head: delimiter, header and decimal mark.
import { InputError } from "../../errors.ts";
import { type Hints, MOST_COLUMNS, limitSize } from "../../table/table.ts";
import type { ReadOptions } from "../document.ts";
import { findHeader, isBlank, usualWidth } from "../header.ts";
import { countLines, QUOTE, SPACE, splitRecord, type Syntax, type TextRecord } from "./fields.ts";

export interface Layout extends Syntax {
  format: string;
  names: string[];
  /** Where the rows begin. */
  bodyStart: number;
  decimalComma: boolean;
  /** Lines that start with this are not rows. */
  comment?: number;
  /** Rows' ids start with #, so such a line is no comment. */
  hashIds?: boolean;
  /** Text is written in quotes, as the header is. */
  quotesText: boolean;
  hints: Hints;
  extras: string[];
  notes?: string[];
  /** Whether it is nothing but a table, give or take a title. */
  plain: boolean;
  /** The rows that the head says there are. */
  declaredRows?: number;
}

const HEAD_RECORDS = 200;
const HEAD_FIELDS = 4000;

/** The first records that are not blank: enough to judge by, however wide or long the file is. */
export function headRecords(bytes: Uint8Array, from: number, syntax: Syntax, most = HEAD_RECORDS): TextRecord[] {
  const records: TextRecord[] = [];
  for (
    let at = from, fields = 0, count = 0, skipped = 0;
    at < bytes.length &&
    count < most &&
    (fields < HEAD_FIELDS || count < (fields < 25 * HEAD_FIELDS ? 16 : 6) || most > HEAD_RECORDS);
  ) {
    // Long runs of empty lines are passed quickly.
    while (bytes[at] === 10 || bytes[at] === 13) at++;
    const record = splitRecord(bytes, at, syntax, MOST_COLUMNS);
    limitSize(0, record.fields.length);
    if (!isBlank(record.fields)) records.push(record);
    // Comments do not count, up to a point: a header can lie under hundreds of them.
    if ((!isBlank(record.fields) && !record.fields[0].startsWith("#")) || ++skipped > 1e4) count++;
    fields += record.fields.length;
    at = record.next;
  }
  return records;
}

/** The delimiter that gives the most rows one width. Spaces come last, as they also occur inside text. */
function findDelimiter(bytes: Uint8Array, from: number): number {
  const head = bytes.subarray(from, from + (1 << 20));
  const tried = [..."\t;,| "].map((mark) => mark.charCodeAt(0)).filter((delimiter) => head.includes(delimiter));
  const scored = tried.map((delimiter) => {
    const all = headRecords(bytes, from, { delimiter }, 40).map(({ fields }) => fields);
    const rows = all.some(([first]) => !first.startsWith("#")) ? all.filter(([first]) => !first.startsWith("#")) : all;
    const width = usualWidth(rows);
    const first = rows.findIndex(({ length }) => length === width);
    const fitting =
      rows.filter(({ length }) => length === width).length +
      (width > 2 && rows[first - 1]?.length === width - 1 ? 0.99 : 0);
    const halves =
      delimiter === 44 &&
      width === 2 &&
      rows[0].length === 1 &&
      rows.slice(1).every((fields) => fields.length === 1 || /^-?\d+,\d+$/.test(fields.join()));
    const weight = delimiter === SPACE ? 0.5 : delimiter === 124 ? 0.9 : 1;
    return {
      delimiter,
      score: width > 1 && !halves && fitting > rows.length / 4 ? (weight * fitting) / rows.length : 0,
    };
  });
  const best = scored.sort((a, b) => b.score - a.score)[0];
  // One column has no delimiter; a tab is the least likely to turn up in it.
  return best?.score > 0 ? best.delimiter : 9;
}

function hasDecimalComma(
  records: TextRecord[],
  names: string[],
  delimiter: number,
  { decimal = "auto", commaByDefault = false }: ReadOptions,
): boolean {
  if (decimal !== "auto") return decimal === "comma";
  const fields = records.flatMap((record) => record.fields.map((field, column) => ({ text: field.trim(), column })));
  const commas = fields.filter(({ text }) => /^[-+\u2212]?[\d.'\s]*\d,\d+(e[-+]?\d+)?$/i.test(text));
  const points = fields.filter(({ text }) => /^[-+\u2212]?[\d,]*\.\d+(e[-+]?\d+)?$/i.test(text));
  const mayBeThousands = ({ text }: { text: string }) => /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
  const [surelyCommas, surelyPoints] = [commas, points].map(
    (found) => found.filter((field) => !mayBeThousands(field)).length,
  );
  if (surelyCommas + surelyPoints > 0) return surelyCommas > surelyPoints;
  if (commaByDefault && delimiter !== 44 && points.length === 0) return true;
  if (commas.length === 0 || fields.some(({ text }) => /^[-+]?\d{1,3}(,\d{3}){2,}$/.test(text))) return false;
  // Semicolons are what spreadsheets use where the comma is the decimal mark.
  if (delimiter === 59) return true;
  const [{ text, column }] = commas;
  throw new InputError(
    `"${text}" in column "${names[column]}" may have a decimal comma or a thousands separator: say which with --decimal comma or --decimal point`,
  );
}

/** A table whose header is somewhere after `from`. */
export function plainLayout(
  bytes: Uint8Array,
  from: number,
  options: ReadOptions,
  delimiter = findDelimiter(bytes, from),
): Layout {
  const records = headRecords(bytes, from, { delimiter });
  if (records.length === 0) throw new InputError("the file is empty");
  const { names, titles, firstData, notes } = findHeader(
    records.map(({ fields }) => fields),
    options,
    () => records.map(({ start }) => countLines(bytes, 0, start) + 1),
  );
  const header = bytes.subarray(records[titles].start, records[titles].next);
  return {
    format: { 44: "CSV", 9: "TSV" }[delimiter] ?? "delimited text",
    delimiter,
    names,
    bodyStart: firstData > titles ? records[titles].next : records[titles].start,
    decimalComma: hasDecimalComma(records.slice(firstData), names, delimiter, options),
    quotesText: header.filter((byte) => byte === QUOTE).length >= 2 * Math.max(1, names.length - 1),
    hints: { guessedHeader: (options.header ?? "auto") === "auto" },
    extras: titles > 0 ? ["the lines above the header"] : [],
    plain: true,
    hashIds:
      records
        .slice(firstData)
        .filter(
          ({ fields }) => fields[0].startsWith("#") && !isBlank(fields.slice(1)) && fields.length === names.length,
        ).length > 1,
    notes,
  };
}
