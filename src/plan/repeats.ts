// Records in which a subject has several rows, which must not pass for independent ones.
import { range } from "../math/statistics.ts";
import { shellWord } from "../wording.ts";
import { SUBJECT_NAME, TIME_NAME, wordsOf } from "./names.ts";
import type { Plan } from "./plan.ts";
import type { Survey } from "./survey.ts";

const ROWS_LOOKED_AT = 100_000;
/** With more subjects to a row than this, a repeat is a slip or a readmission, not the design. */
const MOST_DISTINCT = 0.9;
/** Visits of subjects fill at least this share of their grid; by chance such a grid would have two rows in some cell. */
const LEAST_DENSITY = 1 / 3;

export interface Repeats {
  /** What was seen, and the options that would model it. */
  message: string;
  /** They are the table's design. */
  many: boolean;
}

export async function findRepeats({ columns }: Plan, survey: Survey): Promise<Repeats | undefined> {
  const words = columns.map(({ name }) => wordsOf(name));
  const all = range(columns.length);
  const [named, times, sites] = [SUBJECT_NAME, TIME_NAME, /^(site|cent(er|re)|clinic|hospital)( ?id)?$/].map(
    (pattern) => all.filter((j) => pattern.test(words[j])),
  );
  const unnamed =
    times.length > 0
      ? all.filter((j) => (j < 3 || columns[j].role === "id") && !times.includes(j) && !named.includes(j))
      : [];
  const keys = new Map(
    [...named, ...unnamed, ...times.slice(0, 12), ...sites].map((j) => [j, [] as (string | undefined)[]]),
  );
  if (named.length + unnamed.length === 0) return undefined;
  await survey.forEachRow((cells, row) => keys.forEach((own, j) => own.push(cells.key(row, j))), ROWS_LOOKED_AT);
  const count = (...which: number[]) => {
    const known = keys
      .get(which[0])!
      .flatMap((key, row) => (key === undefined ? [] : which.map((j) => keys.get(j)![row]).join("\t")));
    return { rows: known.length, distinct: new Set(known).size };
  };
  const isKey = (...which: number[]) => count(...which).distinct === count(...which).rows;
  const timeFor = (subject: number[]) =>
    times
      .slice(0, 12)
      .filter((time) => isKey(...subject, time))
      .sort((a, b) => count(a).distinct - count(b).distinct)[0];

  for (const column of [...named, ...unnamed]) {
    const { rows, distinct } = count(column);
    // Ids may start again at each site.
    const withSite = sites.filter((site) => site !== column).map((site) => [site, column]);
    if (distinct < 3 || distinct === rows || withSite.some((subject) => isKey(...subject))) continue;
    const subject = [[column], ...withSite].find((each) => timeFor(each) !== undefined) ?? [column];
    const time = timeFor(subject);
    const onGrid =
      time !== undefined &&
      distinct >= 5 &&
      rows >= 1.5 * distinct &&
      rows >= LEAST_DENSITY * count(...subject).distinct * count(time).distinct;
    if (!named.includes(column) && !onGrid) continue;
    const option = `--subject ${shellWord(subject.map((j) => columns[j].name).join())} --time ${time === undefined ? "COLUMN" : shellWord(columns[time].name)}`;
    return {
      message: `subjects in "${columns[column].name}" have several rows, which are not independent. ${option} models each subject's visits together, and adds the missed ones; --kind records takes each row by itself`,
      many: distinct <= MOST_DISTINCT * rows,
    };
  }
  return undefined;
}
