// A matrix with its rows as the variables, and the way back. Turned, it is filled exactly as if it had been stored so.
import { deviation, mean, range } from "../math/statistics.ts";
import { type Filled, forEachFill, type Frame, valueAt } from "./frame.ts";

/** Cells are moved in squares that stay in the cache. */
const TILE = 32;

export function turn(frame: Frame, rowName: (row: number) => string): { frame: Frame; back(filled: Filled): Filled } {
  const { rows, features, values, pitch, offsets, ceilings } = frame;
  const cells = new (values instanceof Float32Array ? Float32Array : Float64Array)(rows * features.length);
  for (let top = 0; top < rows; top += TILE) {
    const bottom = Math.min(rows, top + TILE);
    for (let j = 0; j < offsets.length; j++)
      for (let row = top, from = top * pitch + offsets[j]; row < bottom; row++, from += pitch)
        cells[j * rows + row] = values[from];
  }
  const turned: Frame = {
    rows: features.length,
    features: range(rows).map((row) => ({ ...features[0], name: rowName(row) })),
    values: cells,
    pitch: rows,
    offsets: new Uint32Array(range(rows)),
    oneUnit: true,
    place: (row, feature) => frame.place(feature, row),
    ceilings: ceilings && { ...ceilings, at: (row, feature) => ceilings.at(feature, row) },
  };

  /** An empty row is no variable, and gets its column's mean on the model's scale. */
  const standIn = (column: number) => {
    const { shift } = features[column];
    const known = range(rows)
      .map((row) => valueAt(frame, row, column))
      .filter(Number.isFinite);
    const centre =
      shift === undefined ? mean(known) : Math.exp(mean(known.map((value) => Math.log(value + shift)))) - shift;
    return { centre: Number(centre.toPrecision(12)), spread: deviation(known) };
  };
  const back = (filled: Filled): Filled => {
    const starts = new Uint32Array(rows + 1);
    for (let i = 0; i < filled.columns.length; i++) starts[filled.columns[i] + 1]++;
    for (let row = 0; row < rows; row++) starts[row + 1] += starts[row];
    const [next, columns] = [starts.slice(), new Uint32Array(filled.columns.length)];
    const sources = [filled.values, ...(filled.errors ? [filled.errors] : []), ...(filled.draws ?? [])];
    const targets = sources.map(({ length }) => new Float64Array(length));
    const places = filled.columns.map((row) => next[row]++);
    sources.forEach((source, k) => {
      for (let i = 0; i < source.length; i++) targets[k][places[i]] = source[i];
    });
    forEachFill(filled, (index, column) => {
      columns[places[index]] = column;
      // A column with no known value stays empty, whichever axis is modelled.
      const empty = filled.starts[column + 1] - filled.starts[column] === rows;
      if (!empty && !Number.isNaN(filled.values[index])) return;
      const { centre, spread } = empty ? { centre: NaN, spread: NaN } : standIn(column);
      sources.forEach((source, k) => (targets[k][places[index]] = source === filled.errors ? spread : centre));
    });
    return {
      starts,
      columns,
      values: targets.shift()!,
      errors: filled.errors && targets.shift(),
      draws: filled.draws && targets,
    };
  };
  return { frame: turned, back };
}
