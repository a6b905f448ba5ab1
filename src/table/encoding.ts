// Data columns to features, and fills of features back to values of columns.
import { clamp, range, sum } from "../math/statistics.ts";
import { type Cells, levelKey } from "./cells.ts";
import { denseFrame, type Feature, type Filled, type Frame, mapFilled } from "./frame.ts";
import { comesInSteps, snapperOf, type Typed } from "./types.ts";

/** A column to model, and its place in the table at hand. */
export interface DataColumn extends Pick<Feature, "name" | "column" | "shift" | "natural" | "derived">, Typed {
  /** A categorical column's levels. The first, the commonest, is the one without an indicator. */
  levels?: string[];
}

/** A column of one level still has a feature, a constant 0, so that its gaps are seen. */
export const featureCount = ({ levels }: Pick<DataColumn, "levels">): number =>
  levels ? Math.max(1, levels.length - 1) : 1;

/** Each level's number, by its `Cells.key`. */
export const levelCodes = ({ table }: Cells, levels: string[]): Map<string, number> =>
  new Map(
    levels.map((level, code) => [
      levelKey(table.decimalComma ? level.replace(/^([-\d]+),(\d+)$/, "$1.$2") : level),
      code,
    ]),
  );

/** A level that the encoding lacks counts as unknown, and is told to `onNewLevel`. */
export function encode(cells: Cells, columns: DataColumn[], onNewLevel?: (name: string, level: string) => void): Frame {
  const { table, numbers } = cells;
  const features: Feature[] = [];
  for (const each of columns) {
    const { name, column, levels, shift, natural, derived } = each;
    for (let k = 1; k === 1 || (levels && k < levels.length); k++)
      features.push({
        name,
        column,
        indicator: Boolean(levels),
        level: levels?.[k],
        shift,
        derived,
        inSteps: comesInSteps(each),
        natural: levels ? "share" : natural,
      });
  }
  const place = (row: number, feature: number) => table.place(row, features[feature].column);
  if (columns.every(({ levels }) => !levels)) {
    const offsets = new Uint32Array(columns.map(({ column }) => column));
    return { rows: table.rows, features, values: numbers, pitch: table.names.length, offsets, oneUnit: false, place };
  }
  const frame = denseFrame(table.rows, features, place);
  let first = 0;
  for (const each of columns) {
    const { name, column, levels } = each;
    const codeOf = levelCodes(cells, levels ?? []);
    for (let row = 0, at = first; row < table.rows; row++, at += frame.pitch) {
      const key = levels && cells.key(row, column);
      const code = codeOf.get(key!);
      if (!levels) frame.values[at] = cells.number(row, column);
      else if (code !== undefined) frame.values.fill(0, at, at + featureCount(each));
      else if (key !== undefined) onNewLevel?.(name, table.text(row, column).trim());
      if (code) frame.values[at + code - 1] = 1;
    }
    first += featureCount(each);
  }
  return frame;
}

/** Fills by table column; a categorical one is the number of its likeliest level. */
export function decode(cells: Cells, columns: DataColumn[], filled: Filled): Filled {
  const { rows } = cells.table;
  const snappers = new Map(columns.filter(({ type }) => type).map((each) => [each, snapperOf(each)]));
  const plain = columns.every(
    (each, i) => !each.levels && !snappers.get(each) && (i === 0 || each.column > columns[i - 1].column),
  );
  if (plain) {
    const moved = columns.some(({ column }, j) => column !== j);
    return moved ? { ...filled, columns: filled.columns.map((feature) => columns[feature].column) } : filled;
  }

  const integers = new Set(cells.table.hints.integers);
  const owners = columns.flatMap((each) => range(featureCount(each)).map(() => each));
  const starts = [0];
  const firsts: number[] = [];
  const ownerOf = (first: number) => owners[filled.columns[first]];
  for (let row = 0; row < filled.starts.length - 1; row++) {
    const own = [];
    for (let first = filled.starts[row]; first < filled.starts[row + 1]; first += featureCount(ownerOf(first))) {
      const { levels, column } = ownerOf(first);
      // A level that the model has not seen is unknown to it, but no gap.
      if (!levels || row >= rows || cells.key(row, column) === undefined) own.push(first);
    }
    for (const first of own.sort((a, b) => ownerOf(a).column - ownerOf(b).column)) firsts.push(first);
    starts.push(firsts.length);
  }
  const likeliest = (source: Float64Array, first: number, { levels }: DataColumn) => {
    const others = Array.from(source.subarray(first, first + Math.max(1, levels!.length - 1)));
    const chances = [1 - sum(others), ...others];
    const best = Math.max(...chances);
    return { level: Number.isNaN(best) ? NaN : chances.indexOf(best), chance: clamp(best, 0, 1) };
  };
  return mapFilled(
    filled,
    starts,
    firsts.map((first) => ownerOf(first).column),
    (source, i, isError) => {
      const owner = ownerOf(firsts[i]);
      const value = source[firsts[i]];
      if (owner.levels) {
        const { level, chance } = likeliest(isError ? filled.values : source, firsts[i], owner);
        return isError ? Number(Math.sqrt(chance * (1 - chance)).toFixed(4)) : level;
      }
      if (isError) return integers.has(owner.column) ? Math.ceil(value) : value;
      return snappers.get(owner)?.(value) ?? value;
    },
  );
}
