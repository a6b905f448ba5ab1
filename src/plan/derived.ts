// Which columns of records are worked out from others, in every row that has them all.
import { deviation, range, thin } from "../math/statistics.ts";
import { evaluate, type Relation } from "../table/relations.ts";
import type { Plan } from "./plan.ts";
import type { Survey } from "./survey.ts";

/** A relation's columns lie this close together. A total follows its items, which may be more. */
const WINDOW = 25;
const MOST_ITEMS = 60;
const MOST_COLUMNS = 300;
const ROWS_LOOKED_AT = 200;
const FEWEST_ROWS = 12;
const MOST_DECIMALS = 6;
/** Rounding may explain an error of up to this share of a column's deviation. */
const LOOSEST = 0.1;
const EXACT = 1e-6;
/** BMI from pounds and inches. Other factors are powers of ten. */
const IMPERIAL = 703;

type Candidate = Omit<Relation<number>, "ranges">;

function* candidatesFor(numeric: number[], k: number): Iterable<Candidate> {
  const last = numeric[k];
  for (let count = 3; count <= Math.min(k, MOST_ITEMS); count++)
    yield { column: last, inputs: numeric.slice(k - count, k), weights: Array<number>(count).fill(1) };
  const near = numeric.slice(Math.max(0, k - WINDOW), k);
  for (const a of near) {
    for (const b of near) {
      if (a === b) continue;
      const inputs = [a, b];
      yield { column: last, inputs, weights: [1, -1] };
      yield { column: last, inputs, weights: [1, -1], factor: NaN };
      yield { column: last, inputs, weights: [1, -2], factor: NaN };
      yield { column: a, inputs: [b, last], weights: [1, -2], factor: NaN };
      yield { column: a, inputs: [last, b], weights: [1, -2], factor: NaN };
      if (a > b) continue;
      yield { column: last, inputs, weights: [1, 1] };
      yield { column: last, inputs, weights: [1, 1], factor: NaN };
    }
  }
}

interface Seen {
  values: Float64Array;
  decimals?: number;
  /** Half of its last digit. */
  rounding: number;
  spread: number;
}

function seenIn({ sample }: Survey, column: number): Seen {
  const values = new Float64Array(thin(sample.table.rows, ROWS_LOOKED_AT).map((row) => sample.number(row, column)));
  const known = values.filter(Number.isFinite);
  const decimals = range(MOST_DECIMALS + 1).find((digits) => known.every((x) => Number(x.toFixed(digits)) === x));
  return { values, decimals, rounding: 0.5 / 10 ** (decimals ?? Infinity), spread: deviation(known) };
}

/** Whether the relation holds in a row, as far as the rounding of its columns lets it; undefined if the row cannot tell. */
function holdsIn(relation: Candidate, seen: Seen[], valueOf: (column: number) => number): boolean | undefined {
  const { column, weights } = relation;
  const value = valueOf(column);
  const inputs = relation.inputs.map(valueOf);
  if (Number.isNaN(relation.factor)) {
    const factor = value / evaluate({ ...relation, factor: 1 }, inputs);
    if (!Number.isFinite(factor) || factor === 0) return undefined;
    relation.factor =
      Math.abs(factor / IMPERIAL - 1) < 0.02 ? IMPERIAL : Number(`1e${Math.round(Math.log10(Math.abs(factor)))}`);
  }
  const expected = evaluate(relation, inputs);
  if (!Number.isFinite(expected - value)) return undefined;
  const error = Math.abs(expected - value);
  const { spread, rounding } = seen[column];
  if (error <= EXACT * spread || error > LOOSEST * spread) return error <= EXACT * spread;
  const slope = (i: number) => (relation.factor === undefined ? 1 : Math.abs((weights[i] * expected) / inputs[i]) || 0);
  // Whole numbers add up exactly.
  const exact = relation.factor === undefined && relation.inputs.every((j) => seen[j].decimals === 0);
  return (
    !exact && error <= relation.inputs.reduce((total, j, i) => total + slope(i) * seen[j].rounding, rounding) * 1.01
  );
}

function holdsInSample(relation: Candidate, seen: Seen[]): boolean {
  let witnesses = 0;
  for (let row = 0; row < seen[relation.column].values.length; row++) {
    const holds = holdsIn(relation, seen, (j) => seen[j].values[row]);
    if (holds === false) return false;
    witnesses += Number(holds ?? 0);
  }
  // A term that is lost in the rounding would fit any column.
  const counts = (j: number) =>
    relation.factor !== undefined || seen[j].decimals === 0 || seen[j].spread > 4 * seen[relation.column].rounding;
  return witnesses >= FEWEST_ROWS && relation.inputs.every(counts);
}

export async function planDerived(plan: Plan, survey: Survey): Promise<void> {
  const { columns } = plan;
  const { facts } = survey;
  const numeric = range(columns.length)
    .filter((j) => columns[j].role === "number" && facts[j].most > facts[j].least && !facts[j].censored)
    .slice(0, MOST_COLUMNS);
  const seen: Seen[] = [];
  for (const j of numeric) seen[j] = seenIn(survey, j);
  const found = new Set<Candidate>();
  for (const k of range(numeric.length)) {
    for (const relation of candidatesFor(numeric, k)) {
      // Rare events are all 0 in most rows, and so seem to add up.
      if (columns[relation.column].type === "binary" || !holdsInSample(relation, seen)) continue;
      found.add(relation);
      break;
    }
  }
  if (found.size === 0) return;
  await survey.forEachRow((cells, row) => {
    for (const relation of found)
      if (holdsIn(relation, seen, (j) => cells.number(row, j)) === false) found.delete(relation);
  });
  if (found.size === 0) return;
  plan.derived = [...found].map((relation) => ({
    ...relation,
    column: columns[relation.column].name,
    inputs: relation.inputs.map((j) => columns[j].name),
    decimals: seen[relation.column].decimals,
    ranges: relation.inputs.map((j) => [facts[j].least, facts[j].most]),
  }));
}
