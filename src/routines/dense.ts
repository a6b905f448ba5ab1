import type { Backend } from "../backends/backend.ts";
import type { Buffer } from "../backends/kernels.ts";
import { clamp, roundUp, sum } from "../math/statistics.ts";
import type { Random } from "../random.ts";
import type { Block } from "./blocks.ts";

/** Rows without gaps. `stride`, like the width of every right-hand matrix below, is a multiple of 8. */
export interface Dense {
  rows: number;
  stride: number;
  cells: Buffer;
}

export function expand(backend: Backend, block: Block, cells = backend.allocate(block.rows * block.stride)): Dense {
  backend.run("expand", { ...block, dense: cells });
  return { rows: block.rows, stride: block.stride, cells };
}

/** product (+)= left x right. */
export function multiply(backend: Backend, left: Dense, right: Buffer, product: Buffer, accumulate = false): Dense {
  const { rows, stride } = left;
  const columns = right.length / stride;
  const shape = { rows, columns, depth: stride, rowStep: stride, depthStep: 1, splits: 1 };
  backend.run("multiply", { ...shape, accumulate: Number(accumulate), left: left.cells, right, product });
  return { rows, stride: columns, cells: product };
}

/** Sums left' x right over blocks of rows. */
export class CrossProduct {
  private readonly splits: number;
  private readonly partials: Buffer;
  private readonly product: Buffer;

  constructor(
    private readonly backend: Backend,
    rows: number,
    leftStride: number,
    rightStride: number,
  ) {
    const length = leftStride * rightStride;
    const wanted = backend.splits(rows, Math.ceil(leftStride / 64) * Math.ceil(rightStride / 64));
    this.splits = clamp(Math.floor(backend.maxLength / 8 / length), 1, wanted);
    this.partials = backend.allocate(this.splits * length);
    this.product = backend.allocate(length);
  }

  add(left: Dense, right: Dense): void {
    const shape = { rows: left.stride, columns: right.stride, depth: left.rows, rowStep: 1, depthStep: left.stride };
    const buffers = { left: left.cells, right: right.cells, product: this.partials };
    this.backend.run("multiply", { ...shape, ...buffers, splits: this.splits, accumulate: 1 });
  }

  total(): Buffer {
    const { backend, partials, product } = this;
    backend.run("sum", { length: product.length, count: this.splits, slices: partials, total: product });
    backend.clear(partials);
    return product;
  }
}

/** The places of the `count` smallest among each row's first `candidates` values go to `indices`, from row `offset` on. */
export function smallestInRows(
  backend: Backend,
  values: Dense,
  candidates: number,
  count: number,
  indices: Buffer,
  found: Buffer,
  offset = 0,
): void {
  const sizes = { queries: values.rows, pitch: values.stride, candidates, count, masked: 0, offset };
  backend.run("smallest", { ...sizes, values: values.cells, targets: undefined, penalties: undefined, indices, found });
}

export const rankingPitch = (clusters: number): number => roundUp(clusters + 1, 8);

/**
 * Lloyd's k-means over rows that end in a 1, from randomly chosen rows. A row times `ranking` orders the clusters
 * by distance. Clusters that end with fewer than `leastSize` rows are dropped.
 */
export function kMeans(
  backend: Backend,
  parts: Dense[],
  {
    variables,
    clusters,
    rounds,
    leastSize = 1,
  }: { variables: number; clusters: number; rounds: number; leastSize?: number },
  random: Random,
): { ranking: Buffer; labels: Buffer } {
  const { stride } = parts[0];
  const pitch = rankingPitch(clusters);
  const mostRows = Math.max(...parts.map((part) => part.rows));
  // Rows outside the starting choice lie in a spare cluster.
  const start = new Uint32Array(sum(parts.map((part) => part.rows))).fill(clusters);
  random.sample(start.length, clusters).forEach((row, cluster) => (start[row] = cluster));
  const labels = backend.upload(start);
  const ranking = backend.allocate(stride * pitch);
  const table = backend.allocate(mostRows * pitch);
  const found = backend.allocate(mostRows);
  const sums = new CrossProduct(backend, mostRows, pitch, stride);
  const offsets = parts.map((_, i) => sum(parts.slice(0, i).map((part) => part.rows)));
  for (let round = 0; round <= rounds; round++) {
    parts.forEach((part, i) => {
      backend.run("indicator", { rows: part.rows, pitch, offset: offsets[i], labels, dense: table });
      sums.add({ rows: part.rows, stride: pitch, cells: table }, part);
    });
    const least = round === rounds ? leastSize : 1;
    backend.run("centroids", {
      stride,
      variables,
      clusters,
      pitch,
      leastSize: least - 0.5,
      sums: sums.total(),
      ranking,
    });
    if (round === rounds) break;
    parts.forEach((part, i) => {
      smallestInRows(backend, multiply(backend, part, ranking, table), clusters, 1, labels, found, offsets[i]);
    });
  }
  return { ranking, labels };
}
