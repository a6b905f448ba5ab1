import type { Backend } from "../backends/backend.ts";
import type { Buffer } from "../backends/kernels.ts";
import { clamp, roundUp } from "../math/statistics.ts";
import { type Dense, multiply, smallestInRows } from "./dense.ts";

/** Words in one block of the rows x rows table. */
const TABLE_WORDS = 2 ** 22;

export const pitchFor = (candidates: number): number => roundUp(candidates, 8);

/** `rows` x `stride` cells as the right-hand matrix of a product: one column for each row, times `factor`. */
export function uploadColumns(backend: Backend, cells: Float32Array, stride: number, factor = 1): Buffer {
  const rows = cells.length / stride;
  const pitch = pitchFor(rows);
  const turned = new Float32Array(stride * pitch);
  for (let first = 0; first < rows; first += 16) {
    const last = Math.min(rows, first + 16);
    for (let j = 0; j < stride; j++)
      for (let i = first; i < last; i++) turned[j * pitch + i] = factor * cells[i * stride + j];
  }
  return backend.upload(turned);
}

export const uploadRows = (
  backend: Backend,
  cells: Float32Array,
  stride: number,
  first: number,
  rows: number,
): Dense => ({
  rows,
  stride,
  cells: backend.upload(cells.subarray(first * stride, (first + rows) * stride)),
});

/** Visits the rows in blocks whose table against all the candidates stays small. `tables` of them are lent to each visit. */
export async function forEachTable(
  backend: Backend,
  rows: number,
  candidates: number,
  visit: (first: number, rows: number, tables: [Buffer, Buffer]) => Promise<void>,
): Promise<void> {
  const words = backend.kind === "gpu" ? 8 * TABLE_WORDS : TABLE_WORDS;
  const height = clamp(Math.floor(words / pitchFor(candidates)), 1, Math.min(rows, 4096));
  const tables = [0, 1].map(() => backend.allocate(height * pitchFor(candidates))) as [Buffer, Buffer];
  for (let first = 0; first < rows; first += height) {
    await backend.scope(() => visit(first, Math.min(height, rows - first), tables));
  }
}

/** For each row of `queries`, the `count` rows of `candidates` with which it has the largest dot products, and those products. */
export function largestProducts(
  backend: Backend,
  queries: Float32Array,
  candidates: Float32Array,
  stride: number,
  count: number,
) {
  const [rows, choices] = [queries.length / stride, candidates.length / stride];
  const indices = new Uint32Array(rows * count);
  const products = new Float32Array(rows * count);
  return backend.scope(async () => {
    const right = uploadColumns(backend, candidates, stride, -1);
    await forEachTable(backend, rows, choices, async (first, height, [table]) => {
      const [places, found] = [backend.allocate(height * count), backend.allocate(height * count)];
      const values = multiply(backend, uploadRows(backend, queries, stride, first, height), right, table);
      smallestInRows(backend, values, choices, count, places, found);
      indices.set(await backend.readIndices(places), first * count);
      products.set(
        (await backend.read(found)).map((value) => -value),
        first * count,
      );
    });
    return { indices, products };
  });
}
