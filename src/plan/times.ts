// The order of a long table's visits, which decides what is "last" and what is carried forward.
import { InputError } from "../errors.ts";
import { levelKey } from "../table/cells.ts";
import { listSome } from "../wording.ts";
import { wordsOf } from "./names.ts";

const DAYS: [RegExp, number][] = [
  [/^(min|mins|minutes?)$/, 1 / 1440],
  [/^(h|hrs?|hours?)$/, 1 / 24],
  [/^(d|days?)$/, 1],
  [/^(w|wks?|weeks?)$/, 7],
  [/^(m|mos?|months?)$/, 30.4],
  [/^(y|yrs?|years?)$/, 365],
];
/** Names that come before, or after, every numbered visit. */
const STAGES: [RegExp, number][] = [
  [/^screen/, -2],
  [/^(base|pre|bl$|before|randomi|enrol)/, -1],
  [/^(eot|end of treatment|post|after)/, 1],
  [/^(follow|fu\b)/, 2],
  [/^(eos|end of study|final|last)/, 3],
];

/** The days in the unit that a name has among its words. */
export const daysIn = (name: string): number | undefined =>
  DAYS.find(([pattern]) =>
    wordsOf(name)
      .match(/[a-z]+/g)
      ?.some((word) => pattern.test(word)),
  )?.[1];

const compareLists = (a: number[], b: number[]) =>
  a.map((value, i) => value - (b[i] ?? -Infinity)).find(Boolean) ?? a.length - b.length;

/** The order that the names themselves give, if they give one. */
function byName(keys: string[]): string[] | undefined {
  const stems = new Set<string>();
  const ranks = keys.map((key) => {
    if (Number.isFinite(Number(key))) return (stems.add("number"), [0, Number(key)]);
    const numbers = key.match(/^\d{4}-\d\d-\d\d/)
      ? key.match(/\d+/g)!
      : (key.match(/(?:(?<!\w)-)?\d+(?:\.\d+)?/g) ?? []);
    const words = key.match(/[a-z]+/g) ?? [];
    const days = daysIn(key);
    const timed = days !== undefined && numbers.length === 1;
    const amounts = numbers.map((number) => Number(number) * (timed ? days : 1));
    const stage = STAGES.find(([pattern]) => pattern.test(key))?.[1];
    // "Predose week 8" is a time of week 8.
    if (stage && !(stage < 0 && timed && amounts[0] > 0)) return [stage, ...amounts];
    // Dates other than ISO ones have their parts in any order.
    stems.add(
      timed
        ? "time"
        : numbers.length === 0 || ((numbers.length > 2 || /\d\D+\d{4}/.test(key)) && !/^\d{4}-/.test(key))
          ? key
          : words.join(),
    );
    return [0, ...amounts];
  });
  if (stems.size > 1 || new Set(ranks.map(String)).size < keys.length) return undefined;
  return keys
    .map((key, i) => ({ key, rank: ranks[i] }))
    .sort((a, b) => compareLists(a.rank, b.rank))
    .map(({ key }) => key);
}

/** The order of a subject who has every visit, if all subjects' rows follow it and that is not just the alphabet's. */
function byRows(keys: string[], sequences: string[][]): string[] | undefined {
  const full = sequences.find(({ length }) => length === keys.length);
  if (!full || full.every((key, i) => i === 0 || key > full[i - 1])) return undefined;
  const place = new Map(full.map((key, i) => [key, i]));
  return sequences.every((own) => own.every((key, i) => i === 0 || place.get(key)! > place.get(own[i - 1])!))
    ? full
    : undefined;
}

/** `sequences` are each subject's times in the order of their rows; `given` is --visits. */
export function orderTimes(keys: string[], sequences: string[][], given?: string[]): string[] {
  const order = given?.map(levelKey).filter((key) => keys.includes(key)) ?? byName(keys) ?? byRows(keys, sequences);
  const left = keys.filter((key) => !order?.includes(key));
  if (order && left.length === 0) return [...new Set(order)];
  throw new InputError(
    given
      ? `--visits leaves out ${listSome(left)}`
      : `the order of the visits (${listSome(keys, 8)}) is not clear: give it with --visits`,
  );
}
