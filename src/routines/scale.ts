// Column summaries and scaling, in f64 on the host's threads.
import type { Host } from "../backends/backend.ts";
import type { Arguments } from "../backends/kernels.ts";
import { clamp, range, roundUp } from "../math/statistics.ts";
import { type Matrix, sealMatrix, strideFor } from "../matrix.ts";

/** Numbers with NaN gaps: column j of row i is values[i * pitch + offsets[j]]. */
export interface Grid {
  rows: number;
  values: Float32Array | Float64Array;
  pitch: number;
  offsets: Uint32Array;
}

/** For each column, what is added to a value before its log is taken; null for no log. */
export type Shifts = (number | null)[];

export interface Selection {
  /** All of them, by default. */
  rows?: ArrayLike<number>;
  shifts?: Shifts;
}

export interface Summary {
  count: number;
  least: number;
  most: number;
  mean: number;
  deviation: number;
}

/** The caller's array goes through two windows of this size in turn, which stay in the cache. */
const WINDOW_BYTES = 2 ** 21;

type Window = Omit<Arguments<"summarise">, "parts" | "totals">;

/** Kernels take columns in fours; the spare ones repeat the first. */
function lendColumns(host: Host, values: ArrayLike<number>, Type: typeof Uint32Array | typeof Float64Array) {
  const padded = new Type(roundUp(values.length, 4)).fill(values[0]);
  padded.set(values);
  return host.lend(padded);
}

/** `launch` queues a kernel for one run of rows after another. A grid in the host's own memory is read in place. */
async function forEachWindow(host: Host, grid: Grid, { rows, shifts }: Selection, launch: (window: Window) => void) {
  const { values, pitch, offsets } = grid;
  const logs = shifts?.some((shift) => shift !== null) ? shifts.map((shift) => shift ?? NaN) : undefined;
  const fixed = {
    pitch,
    isDouble: Number(values instanceof Float64Array),
    width: roundUp(offsets.length, 4),
    offsets: lendColumns(host, offsets, Uint32Array),
    shifts: logs && lendColumns(host, logs, Float64Array),
  };
  const total = rows?.length ?? grid.rows;
  if (total === 0) return;
  if (!rows && host.holds(values)) return launch({ ...fixed, rows: total, firstRow: 0, source: host.lend(values) });

  const height = clamp(Math.floor(WINDOW_BYTES / values.BYTES_PER_ELEMENT / pitch), 1, total);
  const Cells = fixed.isDouble ? Float64Array : Float32Array;
  const { buffer, byteOffset } = await host.place((2 * height * pitch * Cells.BYTES_PER_ELEMENT) / 4);
  const both = new Cells(buffer as ArrayBuffer, byteOffset, 2 * height * pitch);
  const windowAt = (firstRow: number) => both.subarray(((firstRow / height) % 2) * height * pitch);
  const copy = (firstRow: number) => {
    const [window, end] = [windowAt(firstRow), Math.min(total, firstRow + height)];
    for (let from = firstRow, to; from < end; from = to) {
      for (to = rows ? from + 1 : end; to < end && rows![to] === rows![to - 1] + 1;) to++;
      const start = (rows ? rows[from] : from) * pitch;
      window.set(values.subarray(start, start + (to - from) * pitch), (from - firstRow) * pitch);
    }
  };
  copy(0);
  for (let firstRow = 0; firstRow < total; firstRow += height) {
    launch({ ...fixed, rows: Math.min(height, total - firstRow), firstRow, source: host.lend(windowAt(firstRow)) });
    host.meanwhile(() => copy(firstRow + height));
  }
}

/** Pools one column's parts. Each is a count, a sum and a sum of squares about its origin, the least, the most, that origin. */
function pooled(totals: Float64Array, width: number, column: number): Summary {
  let [count, mean, scatter, least, most] = [0, 0, 0, Infinity, -Infinity];
  for (let at = column; at < totals.length; at += 6 * width) {
    const own = totals[at];
    if (own === 0) continue;
    const centre = totals[at + width] / own;
    const apart = totals[at + 5 * width] - mean + centre;
    scatter += Math.max(0, totals[at + 2 * width] - own * centre ** 2) + (apart ** 2 * own * count) / (own + count);
    mean += apart * (own / (count += own));
    least = Math.min(least, totals[at + 3 * width]);
    most = Math.max(most, totals[at + 4 * width]);
  }
  if (count === 0) return { count, least: NaN, most: NaN, mean: NaN, deviation: NaN };
  return { count, least, most, mean, deviation: Math.sqrt(scatter / count) };
}

/** Each column's known values. */
export function summariseColumns(host: Host, grid: Grid, selection: Selection = {}): Promise<Summary[]> {
  const width = roundUp(grid.offsets.length, 4);
  const parts = clamp(Math.floor(Math.min(4096 / width, (selection.rows?.length ?? grid.rows) / 256)), 1, 16);
  return host.scope(async () => {
    const totals = host.allocate(12 * parts * width);
    await forEachWindow(host, grid, selection, (window) => host.run("summarise", { ...window, parts, totals }));
    const read = new Float64Array((await host.read(totals)).buffer);
    return range(grid.offsets.length).map((j) => pooled(read, width, j));
  });
}

/** The matrix of (value - centre) / spread. */
export async function scaleColumns(
  host: Host,
  grid: Grid,
  { centres, scales }: { centres: Float64Array; scales: Float64Array },
  selection: Selection = {},
): Promise<Matrix> {
  const [rows, variables] = [selection.rows?.length ?? grid.rows, grid.offsets.length];
  const stride = strideFor(variables);
  const values = await host.place(rows * stride);
  const inverses = scales.map((scale) => 1 / scale);
  await host.scope(async () => {
    const scaling = {
      centres: lendColumns(host, centres, Float64Array),
      inverses: lendColumns(host, inverses, Float64Array),
    };
    await forEachWindow(host, grid, selection, (window) =>
      host.run("standardise", { ...window, ...scaling, stride, cells: host.lend(values) }),
    );
  });
  return sealMatrix(host, rows, variables, values);
}
