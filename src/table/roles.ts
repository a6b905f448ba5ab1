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
  /^(\.{3}1|unnamed: ?\d+|__index_level_\d+__|idx|row\.?names|subject|subj|patient|participant|accession|mrn|id_ref|entrez|eid|pid|uid|seqn|u?subjid)$|(^|[\W_])ids?$|^id[\W_]|(subject|patient|sample|gene|probe|entrez|record|person|participant)[\W_]?(id|no|nr|num|number)$/i;
/** These name an id only if its values hardly repeat: "case" may be yes or no, and "sample" blood or urine. */
const MAYBE_ID_NAME =
  /^(X|[Ii]ndex|[Rr]ow|[Nn]o\.?|[Nn]r|[Ss]ample|[Gg]ene|[Pp]robe|[Pp]rotein|[Ff]eature|[Cc]ase|[Rr]ecord)$/;
const NOTE_NAME =
  /^(notes?|comments?|remarks?|description|(gene[\W_]?)?symbol|gene[\W_]?names?|pathway|m\/z|mz|retention[\W_]?time)$/i;
const POSITION_NAME = /^(chr|chrom|chromosome|start|end|pos|position|strand)$/i;
const DATE_NAME = /(^|[\W_])(date|dob|datetime|timestamp)([\W_]|$)/i;
const MEASURE_NAME = /^(.|age|time|days?|weeks?|months?|years?|dose|visit|weight|height|score|count)$/i;
const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
const DATE = new RegExp(
  `^(\\d{1,4}[-/. ]+(\\d{1,2}|${MONTH})[-/., ]+\\d{1,4}|${MONTH} \\d{1,2}\\w*,? \\d{2,4}|\\d{1,2}${MONTH}\\d{2,4}|${MONTH}[-/ ]\\d{2,4}$|\\d{4}-\\d\\d$|\\d{1,2}:\\d\\d)`,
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
    (rows >= 25 && beside.filter(Number.isInteger).length < beside.length / 4)
  );
}

/** The role that a column's name, or the spelling of its numbers, gives away. */
function evidentRole(cells: Cells, column: number, hasWords: boolean): Role | undefined {
  const { table } = cells;
  const name = table.names[column].trim();
  const someRows = thin(table.rows, 60);
  const known = someRows.filter((row) => cells.key(row, column) !== undefined);
  const numbers = hasWords ? [] : known.map((row) => cells.number(row, column));
  const whole = numbers.every(Number.isInteger);
  const distinct = () => new Set(known.map((row) => cells.key(row, column))).size;
  if (name === "" && (column === 0 || known.length === 0)) return column === 0 ? "id" : "annotation";
  if (/(^|[\W_])ids?$/i.test(name) || ((ID_NAME.test(name) || /[a-z]I[Dd]$/.test(name)) && whole)) return "id";
  if (
    MAYBE_ID_NAME.test(name) &&
    whole &&
    (hasWords || known.length === someRows.length) &&
    distinct() > (column === 0 && hasWords ? 1 : Math.max(3, known.length / 4))
  )
    return "id";
  if (NOTE_NAME.test(name) || (DATE_NAME.test(name) && numbers.every((value) => value > 1e4))) return "annotation";
  if (POSITION_NAME.test(name) && table.names.some((other) => /^chr(om(osome)?)?$/i.test(other))) return "annotation";
  if (!whole || numbers.length === 0) return undefined;
  if (
    numbers.length > 2 &&
    numbers.every((value) => /^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$/.test(String(value)))
  )
    return "annotation";
  // Codes: a site 007, or a sex of 1 and 2.
  const padded = known.some((row) => /^0\d+$/.test(table.text(row, column)));
  if (padded || /^(sex|gender)$/i.test(name))
    return distinct() <= Math.max(2, known.length / 2)
      ? numbers.every((value) => value <= 1)
        ? undefined
        : "category"
      : "id";
  return column === 0 && looksLikeNumberedRows(cells) ? "id" : undefined;
}

function guessRole(cells: Cells, column: number, asked: boolean): Role {
  const { table } = cells;
  const wordRows = cells.wordRows(column, LOOKED_AT);
  const evident = asked ? undefined : evidentRole(cells, column, wordRows.length > 0);
  if (evident || wordRows.length === 0) return evident ?? "number";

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
  // In a column of ticks or events an empty cell means "nothing to note", not "unknown".
  const empty = sample.filter((row) => table.text(row, column).trim() === "").length / sample.length;
  if (!asked && empty > (distinct === 1 ? 0.3 : 0.75)) return "annotation";
  const repeated =
    distinct <= Math.max(keys.length / (column === 0 ? 4 : 2), Math.min(column === 0 ? 2 : 3, keys.length - 1)) &&
    distinct <= 50;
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
