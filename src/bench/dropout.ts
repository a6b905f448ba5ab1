import type { Random } from "../random.ts";

/** The cuckoo paper's deletion: a share of all cells goes from the ends of a share of the rows, at most half a row each. */
export function deleteTrailing<V extends Float32Array | Float64Array>(
  values: V,
  columns: number,
  cellShare: number,
  rowShare: number,
  random: Random,
): V {
  const rows = values.length / columns;
  const most = Math.ceil(columns / 2);
  const wanted = Math.round(cellShare * values.length);
  const chosen = random.sample(rows, Math.min(wanted, Math.round(rowShare * rows)));
  const lengths = chosen.map(() => 1);
  for (const extra of random.sample(chosen.length * (most - 1), wanted - chosen.length))
    lengths[extra % chosen.length]++;
  const masked = values.slice() as V;
  chosen.forEach((row, i) => masked.fill(NaN, (row + 1) * columns - lengths[i], (row + 1) * columns));
  return masked;
}
