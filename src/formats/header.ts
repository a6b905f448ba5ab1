// Finds the header among a file's first rows, for text and spreadsheets alike.
import { InputError } from "../errors.ts";
import { range } from "../math/statistics.ts";
import { numberedNames, parseNumber, spellsGap } from "../table/table.ts";
import type { ReadOptions } from "./document.ts";

export const isBlank = (fields: string[]): boolean => fields.every((field) => field.trim() === "");

const numberIn = (field: string) => (Number.isNaN(parseNumber(field)) ? parseNumber(field, true) : parseNumber(field));
const isNumber = (field: string) => !Number.isNaN(numberIn(field));
const isWord = (field: string) => !isNumber(field) && !spellsGap(field);

/** The commonest number of fields among the later rows; of equally common ones, the larger. */
export function usualWidth(records: string[][]): number {
  const counts = new Map<number, number>();
  for (const { length } of records) counts.set(length, (counts.get(length) ?? 0) + 1);
  return (
    [...counts].sort(
      (a, b) => Number(b[0] > 1 && b[1] > 1) - Number(a[0] > 1 && a[1] > 1) || b[1] - a[1] || b[0] - a[0],
    )[0]?.[0] ?? 0
  );
}

const NAMES_AN_ID =
  /^(id|name|gene|probe|protein|peptide|compound|metabolite|drug|analyte|strain|feature|sample|subject|patient|orf)s?([\W_]?(id|name|symbol))?$/i;

/**
 * Whether a first row without words is data, given that names can be numbers: times, doses, or pandas' 0, 1, 2.
 * `full` are the rows of the usual width, `body` the later ones of those, and `numeric` their columns of numbers.
 */
function looksLikeData(first: string[], full: string[][], body: string[][], numeric: number[]): boolean {
  if (first.length !== full[0]?.length || numeric.length === 0 || numeric.some((j) => isWord(first[j]))) return false;
  if (first[0].trim() === "" && body.every((fields) => fields[0].trim() !== "") && first.slice(1).every(isNumber))
    return false;
  const values = numeric.map((j) => numberIn(first[j]));
  if (values.some(Number.isNaN)) return true;
  if (NAMES_AN_ID.test(first[0].trim()) && !body.some((fields) => fields[0] === first[0])) return false;
  const rises = (row: number[]) => row.length > 1 && row.every((value, i) => i === 0 || value > row[i - 1]);
  const bodyValues = body.map((fields) => numeric.map((j) => numberIn(fields[j])).filter(Number.isFinite));
  const wholeAmongDecimals =
    values.every(Number.isInteger) &&
    !numeric.some((j) => /[.,]/.test(first[j])) &&
    bodyValues.every((row) => !row.every(Number.isInteger) || row.length === 0);
  const apart = numeric.filter((j, k) => {
    const column = full
      .slice(1, 50)
      .map((fields) => numberIn(fields[j]))
      .filter(Number.isFinite);
    const [low, high] = [Math.min(...column), Math.max(...column)];
    return column.length > 2 && Math.max(low - values[k], values[k] - high) > high - low;
  });
  if (rises(values) && values.length > 2 && apart.length > numeric.length / 2 && isWord(first[0])) return false;
  const counts = values.length > 2 && values.every((value, i) => value === values[0] + i) && values[0] <= 1;
  const outOfPattern = rises(values) && bodyValues.filter(rises).length < body.length / 4;
  return !(
    (outOfPattern && (values.length >= 8 || counts)) ||
    (wholeAmongDecimals && new Set(values).size === values.length && (rises(values) || values.length > 3))
  );
}

/** The place among the records of the row that --header numbers. */
function recordNumbered(header: string, numbers: number[]): number {
  if (!/^[1-9]\d*$/.test(header))
    throw new InputError(`--header takes a row's number, yes, no or auto, not "${header}"`);
  if (!numbers.includes(Number(header)))
    throw new InputError(`--header: row ${header} is empty, or not near the top of the file`);
  return numbers.indexOf(Number(header));
}

/** `records` has no blank ones, and `numbersOf` gives their rows in the file. Returns the names, and the first record that is data. */
export function findHeader(
  records: string[][],
  options: ReadOptions,
  numbersOf: () => number[],
): { names: string[]; titles: number; firstData: number; notes?: string[] } {
  const header = options.header?.toLowerCase() ?? "auto";
  const width = usualWidth(records);
  const full = records.filter(({ length }) => length === width);
  const body = full.slice(Math.min(full.length - 1, Math.max(1, Math.floor(full.length / 2)), 10));
  const numeric = range(width).filter(
    (j) => body.filter((fields) => isNumber(fields[j])).length > body.filter((fields) => isWord(fields[j])).length,
  );
  const hasNames = (fields: string[] | undefined) => {
    if (!fields || fields.length < width - 1 || fields.length > width) return false;
    return (
      numeric.filter((j) => isWord(fields[j - width + fields.length] ?? "")).length >= Math.max(1, numeric.length / 2)
    );
  };
  const used = (fields: string[]) => fields.filter((field) => field.trim() !== "").length;

  const isTitle = (fields: string[], i: number) => {
    const later = records.slice(i + 1, i + 30).filter((other) => !other[0].startsWith("#"));
    const namesFollow = later.some((other) => hasNames(other) && used(other) > used(fields));
    // Of several full rows, such as #NAME and #CLASS, the names are in the one that repeats nothing.
    const [own, next] = [fields, records[i + 1] ?? []].map((row) => row.length === width && new Set(row).size);
    if (own === width && next && next < width && hasNames(fields) && !records[i + 1][0].startsWith("#!")) return false;
    if (fields[0].startsWith("#"))
      return (
        fields.length !== width ||
        hasNames(records[i + 1]) ||
        records[i + 1]?.[0].startsWith("#") ||
        used(fields) < width / 2
      );
    if (fields.length === width)
      return (
        width > 1 &&
        used(fields) <= Math.max(1, width / 2) &&
        (namesFollow || (used(fields) === 1 && width > 2 && /\S\s+\S/.test(fields[0])))
      );
    if (fields.length === width - 1) return hasNames(records[i + 1]) || (namesFollow && used(fields) <= width / 2);
    // A row of another width is a title unless it is plainly the header, whose mismatch is then reported.
    return later.some(hasNames) || used(fields) <= 1 || numeric.length === 0;
  };
  const titles = /^(auto|yes|no)$/.test(header)
    ? Math.max(
        0,
        records.findIndex((fields, i) => !isTitle(fields, i)),
      )
    : recordNumbered(header, numbersOf());
  const first = records[titles] ?? [];

  if (header === "no" || (header === "auto" && looksLikeData(first, full, body, numeric))) {
    const notes =
      header === "auto"
        ? ["The first row looks like data, so it was not taken as a header. If it is one, add --header yes."]
        : [];
    return { names: numberedNames(first.length), titles, firstData: titles, notes };
  }
  if (first.length !== width - 1) return { names: first, titles, firstData: titles + 1 };
  // One name short: R leaves out the row names', unless the rows just end in a delimiter.
  const trailing = full.every((fields) => fields[width - 1] === "");
  const rowNames =
    new Set(full.map((fields) => fields[0])).size > full.length / 2 && records[titles + 1]?.length === width;
  return { names: trailing ? [...first, ""] : rowNames ? ["", ...first] : first, titles, firstData: titles + 1 };
}
