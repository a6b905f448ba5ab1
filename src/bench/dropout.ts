import type { Random } from "../random.ts";

/**
 * The cuckoo paper's deletion. A share of the rows may drop out, each losing a random number of its last cells,
 * at most about half, until the share of all cells is gone.
 */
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
  const chosen = random.sample(rows, Math.round(rowShare * rows));
  let left = wanted;
  const lengths = chosen.map(() => {
    const length = Math.min(left, 1 + random.below(most));
    left -= length;
    return length;
  });
  const room = Array.from(lengths).flatMap((length, i) => Array<number>(most - length).fill(i));
  for (const extra of random.sample(room.length, left)) lengths[room[extra]]++;
  const masked = values.slice() as V;
  chosen.forEach((row, i) => masked.fill(NaN, (row + 1) * columns - lengths[i], (row + 1) * columns));
  return masked;
}
