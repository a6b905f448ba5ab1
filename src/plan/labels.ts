// Rows under the header that describe the columns: a class, a dose, a unit, a limit, or more of the header.
import { quantile, range, thin } from "../math/statistics.ts";
import { Cells } from "../table/cells.ts";
import { spellsInfinity, type Table, withRows } from "../table/table.ts";
import { LIMIT_NAME, ROW_LABEL } from "./names.ts";

const MOST_LABEL_ROWS = 20;
/** Codes for groups are small, and raw intensities are at least this many times the largest. */
const CODES_APART = 50;

/** `head` has the table's first rows. */
function countLabelRows(head: Cells): number {
  const { table } = head;
  const body = range(table.rows).slice(Math.min(MOST_LABEL_ROWS, Math.ceil(table.rows / 3)));
  const isWord = (row: number, column: number) => {
    if (!Number.isNaN(head.number(row, column)) || !table.wordRows[column]) return false;
    const text = table.text(row, column);
    return head.isWord(text) && head.limitIn(text) === undefined && !spellsInfinity(text);
  };
  const numeric = thin(table.names.length, 60).filter(
    (column) => !body.some((row) => isWord(row, column)) && body.some((row) => !Number.isNaN(head.number(row, column))),
  );
  if (numeric.length < 2) return 0;
  const numbersOf = (row: number) => numeric.map((column) => head.number(row, column)).filter(Number.isFinite);
  const named = !numeric.includes(0);

  const isCodes = (row: number) => {
    const own = numbersOf(row);
    const distinct = new Set(own).size;
    if (own.length < 4 || !own.every(Number.isInteger) || distinct < 2 || distinct > own.length / 2) return false;
    const others = body.flatMap(numbersOf).filter(Boolean);
    const fractional = others.filter((value) => !Number.isInteger(value)).length > 0.9 * others.length;
    // Rounded values, and the odd count among normalised ones, come whole in other rows too.
    const alone = !body.some((other) => numbersOf(other).some(Boolean) && numbersOf(other).every(Number.isInteger));
    const balanced = [...new Set(own)].every((code) => own.filter((value) => value === code).length > 1);
    return (fractional && alone && balanced) || quantile(others, 0.05) > CODES_APART * Math.max(...own.map(Math.abs));
  };
  // A row that a lab has added for its samples has a word where features have their number, and no m/z or the like.
  const lacksDescription = (row: number) =>
    numeric.includes(0) &&
    isWord(row, 0) &&
    numeric.some(
      (j) => Number.isNaN(head.number(row, j)) && j > 0 && body.every((other) => !Number.isNaN(head.number(other, j))),
    );
  const isLabels = (row: number) => {
    const first = range(Math.min(table.names.length, 10)).find((j) => table.text(row, j).trim() !== "") ?? 0;
    const label = numeric.includes(first) ? "" : table.text(row, first).trim();
    const words = numeric.filter((column) => isWord(row, column)).length;
    if (words >= 2 && words > numbersOf(row).length) return true;
    // Such a name on a row of data would come again further down, or have the look of a gene's symbol.
    const unique = label !== "" && !body.some((other) => table.text(other, first).trim() === label);
    if (unique && (ROW_LABEL.test(label) || LIMIT_NAME.test(label) || label === table.names[0].trim())) return true;
    return (named && isCodes(row)) || lacksDescription(row);
  };
  // A row that is not one, such as a row of sample numbers, counts if one that is lies just below it.
  let count = 0;
  for (let row = 0; row < Math.min(body[0], count + 2); row++)
    if (isLabels(row) && (row === count || count > 0)) count = row + 1;
  return count;
}

/** The cells of each label row. */
export function labelRowsOf(table: Table, missing: string[]): string[][] {
  // A format that declares its data has its own way to declare such rows.
  if (table.hints.data || table.rows < 3) return [];
  const head = new Cells(withRows(table, range(Math.min(table.rows, 3 * MOST_LABEL_ROWS))), missing);
  return range(countLabelRows(head)).map((row) => table.names.map((_, column) => table.text(row, column).trim()));
}

export const labelName = (cells: string[]): string => cells.find(Boolean) ?? "";
