// Decides which columns are data, and of what kind.
import { InputError } from "../errors.ts";
import { range, thin } from "../math/statistics.ts";
import type { Settings } from "../options.ts";
import type { Cells } from "./cells.ts";
import { selectColumn, selectColumns } from "./select.ts";
import { listSome, spellsInfinity } from "./table.ts";

export type Role = "number" | "category" | "id" | "annotation";

export const MOST_LEVELS = 200;
const LOOKED_AT = 2000;
const ID_NAME =
  /^(|x|\.{3}1|unnamed: ?\d+|__index_level_\d+__|idx|index|row|rownames|no\.?|nr|subject|subj|patient|participant|sample|gene|probe|protein|feature|accession|mrn|case|record|id_ref|entrez|eid|pid|uid|seqn|usubjid|subjid)$|(^|[\W_])ids?$|^id[\W_]|(subject|patient|sample|gene|probe|entrez|record|person|participant)[\W_]?(id|no|nr|num|number)$/i;
const POSITION_NAME = /^(chr|chrom|chromosome|start|end|pos|position|strand)$/i;
const DATE_NAME = /(^|[\W_])(date|dob|datetime|timestamp)([\W_]|$)/i;
const MEASURE_NAME = /^(.|age|time|days?|weeks?|months?|years?|dose|visit|weight|height|score|count)$/i;
const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
const DATE = new RegExp(
  `^(\\d{1,4}[-/. ]+(\\d{1,2}|${MONTH})[-/., ]+\\d{1,4}|${MONTH} \\d{1,2}\\w*,? \\d{2,4}|\\d{4}-\\d\\d$|\\d{1,2}:\\d\\d)`,
  "i",
);
const DRESSED_NUMBER = /^[-+(]?[$€£¥]\s*[-\d.,]+\)?$|^[-+]?[\d.,\s]+[%$€£¥]$|^[-+]?\d+[.,][\d.,]+$/;

const stem = (name: string) => name.replace(/[\d\W_]+/g, "").toLowerCase();

/** A first column of distinct whole numbers is an id if it counts up, or if the data beside it are not whole. */
function looksLikeNumberedRows({ table, numbers }: Cells): boolean {
  const { rows, names } = table;
  const values = thin(rows, LOOKED_AT).map((row) => numbers[row * names.length]);
  if (rows < 8 || !values.every(Number.isInteger) || new Set(values).size < values.length) return false;
  if (MEASURE_NAME.test(names[0]) || names.length < 3 || stem(names[0]) === stem(names[1])) return false;
  const beside = thin(rows, 20).flatMap((row) =>
    Array.from(numbers.subarray(row * names.length + 1, (row + 1) * names.length)),
  );
  return (
    values.every((value, i) => i === 0 || value > values[i - 1]) ||
    beside.filter(Number.isInteger).length < beside.length / 4
  );
}

function guessRole(cells: Cells, column: number, asked: boolean): Role {
  const { table } = cells;
  const name = table.names[column].trim();
  const wordRows = cells.wordRows(column, LOOKED_AT);
  if (!asked) {
    const someRows = thin(table.rows, 50);
    const whole = () => someRows.every((row) => !(Math.abs(cells.number(row, column)) % 1 > 0));
    const complete = () => someRows.every((row) => cells.key(row, column) !== undefined);
    // "X" and "sample" can name a measurement too; "id" cannot.
    const idName = ID_NAME.test(name) || /[a-z]I[Dd]$/.test(name);
    const plainly = /(^|[\W_])ids?$/i.test(name) || (name === "" && column === 0);
    if (idName && (plainly || (wordRows.length > 0 ? name !== "x" : whole() && complete() && name !== "x")))
      return name === "" && column > 0 ? "annotation" : "id";
    if (name === "" && someRows.every((row) => table.text(row, column) === "")) return "annotation";
    if (
      DATE_NAME.test(name) ||
      (POSITION_NAME.test(name) && table.names.some((other) => /^chr(om(osome)?)?$/i.test(other)))
    )
      return "annotation";
    if (column === 0 && wordRows.length === 0 && looksLikeNumberedRows(cells)) return "id";
  }
  if (wordRows.length === 0) return "number";

  const sample = [...new Set([...thin(table.rows, LOOKED_AT), wordRows[0]])];
  const keys = sample.map((row) => cells.key(row, column)).filter((key) => key !== undefined);
  const numbers = sample.map((row) => cells.number(row, column)).filter((value) => !Number.isNaN(value));
  const distinct = new Set(keys).size;
  const words = wordRows.map((row) => table.text(row, column).trim());
  const distinctNumbers = new Set(numbers).size;
  const unique = distinct === sample.length;
  if (column === 0 && unique && !asked && numbers.every(Number.isInteger) && wordRows.length > 1) return "id";
  const mostlyNumbers =
    numbers.length > keys.length / 2 ||
    (numbers.length === keys.length / 2 && !unique) ||
    distinctNumbers > 3 * (distinct - distinctNumbers);
  if (mostlyNumbers || words.every(spellsInfinity)) return "number";
  if (words.every((word) => DRESSED_NUMBER.test(word)) && keys.length < sample.length) return "number";
  if (words.filter((word) => DATE.test(word)).length > words.length / 2) return "annotation";
  const repeated = distinct <= Math.max(keys.length / 2, Math.min(3, keys.length - 1)) && distinct <= 50;
  const short = words.every((word) => word.length <= 60);
  if (asked || (repeated && short)) return "category";
  return column === 0 || unique ? "id" : "annotation";
}

/** Columns that options give a job other than being filled. */
function reservedRoles({ table }: Cells, settings: Settings): Map<number, Role> {
  const { names } = table;
  const { subject = [], time, arm, keepEmpty, groups, categorical = [] } = settings;
  const roles = new Map<number, Role>();
  for (const column of selectColumns(names, categorical, "--categorical")) roles.set(column, "category");
  for (const column of selectColumns(names, subject, "--subject")) roles.set(column, "id");
  if (time) roles.set(selectColumn(names, time, "--time"), "id");
  if (arm) roles.set(selectColumn(names, arm, "--arm"), "category");
  if (keepEmpty) roles.set(selectColumn(names, keepEmpty, "--keep-empty"), "annotation");
  if (typeof groups === "string" && names.includes(groups)) roles.set(names.indexOf(groups), "annotation");
  return roles;
}

export function assignRoles(cells: Cells, settings: Settings): Role[] {
  const { names, hints, rows } = cells.table;
  if (rows === 0) throw new InputError("there are no data rows");
  const asked = settings.columns && new Set(selectColumns(names, settings.columns, "--columns"));
  const data = asked ?? (hints.data && new Set(hints.data));
  const reserved = reservedRoles(cells, settings);
  const [ids, annotation] = [new Set(hints.ids), new Set(hints.annotation)];
  const roles = names.map((_, column): Role => {
    if (reserved.has(column)) return reserved.get(column)!;
    if (data ? !data.has(column) : ids.has(column) || annotation.has(column))
      return ids.has(column) || (column === 0 && !hints.data && !hints.ids) ? "id" : "annotation";
    if (hints.levels?.has(column)) return "category";
    return data && !asked ? "number" : guessRole(cells, column, Boolean(asked));
  });

  // Complete labels beside a matrix describe its rows. Fitting on them would leak the groups into the fills.
  const count = (role: Role) => roles.filter((each) => each === role).length;
  if (!data && !settings.subject && count("number") >= Math.max(20, 5 * count("category"))) {
    roles.forEach((role, column) => {
      if (role !== "category" || reserved.has(column)) return;
      if (range(rows).every((row) => cells.key(row, column) !== undefined)) roles[column] = "annotation";
    });
  }
  roles.forEach((role, column) => role === "number" && cells.demandNumbers(column));
  if (count("number") + count("category") === 0) {
    throw new InputError(
      `no column holds data: all of ${listSome(names)} look like ids or text. Name the data with --columns`,
    );
  }
  return roles;
}
