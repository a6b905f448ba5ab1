import type { Backend } from "../../backends/backend.ts";
import type { Buffer } from "../../backends/kernels.ts";
import { clamp, range } from "../../math/statistics.ts";
import type { Dense } from "../../routines/dense.ts";
import type { Problem } from "./problem.ts";

const BLOCK_WORDS = 2 ** 24;
const BATCH_FLOPS = 1e10;

interface Part extends Dense {
  first: number;
}

export interface Laying {
  /** Each egg's parent in the other flock. */
  parents: Buffer;
  radii?: Buffer;
  seed?: number;
  /** Uniform steps summed for each value: 0 copies, 1 is uniform, many are nearly normal. */
  terms?: number;
  octaves?: number;
}

/** Room for up to `capacity` cuckoos on the backend, in as many blocks as its limits demand. */
export class Flock {
  size: number;
  readonly scores: Buffer;
  /** Of the batch that was evaluated last: each cuckoo's similarity term by row, and what its fills add to the Gram matrix. */
  readonly costs: Buffer;
  readonly moments: Buffer;
  private readonly blocks: Buffer[];
  /** Cuckoos in a block, and in a batch that is evaluated at once. */
  private readonly height: number;
  private readonly batch: number;

  constructor(
    private readonly backend: Backend,
    private readonly problem: Problem,
    capacity: number,
  ) {
    const { nestStride, matrix, flops } = problem;
    const words = Math.min(BLOCK_WORDS, backend.maxLength);
    this.size = capacity;
    this.height = clamp(Math.floor(words / nestStride), 1, capacity);
    this.batch = clamp(Math.floor(Math.min(words / matrix.stride ** 2, BATCH_FLOPS / flops)), 1, this.height);
    this.blocks = range(Math.ceil(capacity / this.height)).map(() => backend.allocate(this.height * nestStride));
    this.scores = backend.allocate(capacity);
    this.costs = backend.allocate(this.batch * matrix.rows);
    this.moments = backend.allocate(this.batch * matrix.stride ** 2);
  }

  get parts(): Part[] {
    return this.blocks.slice(0, Math.ceil(this.size / this.height)).map((cells, i) => {
      const first = i * this.height;
      return { cells, first, rows: Math.min(this.height, this.size - first), stride: this.problem.nestStride };
    });
  }

  /** The first cuckoo's values are the start of this. */
  get nest(): Buffer {
    return this.blocks[0];
  }

  hatchFrom(source: Flock, { parents, radii, seed = 0, terms = 0, octaves = 0 }: Laying): void {
    const { block, buffers } = this.problem;
    for (const part of this.parts) {
      for (const { cells, rows, first } of source.parts) {
        const origin = { source: cells, sourceRows: rows, sourceFirst: first };
        const chance = { parents, radii, seed, terms, octaves };
        this.backend.run("lay", {
          ...part,
          ...origin,
          ...chance,
          gaps: block.gaps,
          gapInfo: buffers.gapInfo,
          nests: part.cells,
        });
      }
    }
  }

  fly(goal: Buffer, motion: number, seed: number, whole: boolean): void {
    const { block, buffers } = this.problem;
    for (const part of this.parts) {
      this.backend.run("fly", {
        ...part,
        gaps: block.gaps,
        seed,
        whole: Number(whole),
        motion,
        goal,
        gapInfo: buffers.gapInfo,
        nests: part.cells,
      });
    }
  }

  /** Every cuckoo's fitness goes to `scores`. `visit` sees each batch while `costs` is its own. */
  evaluate(visit?: (sizes: { cuckoos: number; skip: number; nestStride: number; nests: Buffer }) => void): void {
    const { backend, costs, moments, scores } = this;
    const { block, buffers, nestStride, references, pitch, weights } = this.problem;
    const fixed = { ...block, ...buffers, ...weights, nestStride, references, pitch, costs, moments, scores };
    for (const { cells: nests, rows, first } of this.parts) {
      for (let skip = 0; skip < rows; skip += this.batch) {
        const all = { ...fixed, cuckoos: Math.min(this.batch, rows - skip), skip, first: first + skip, nests };
        backend.run("rowCosts", all);
        backend.run("gapMoments", all);
        backend.run("fitness", all);
        visit?.(all);
      }
    }
  }

  /** Puts the cuckoos' numbers into `order`, the fittest first. Its length is a power of two. */
  rank(order: Buffer): void {
    const size = 2 ** Math.ceil(Math.log2(this.size));
    const fixed = { length: this.size, size, scores: this.scores, order };
    this.backend.run("sortStep", { ...fixed, span: 0, step: 0 });
    for (let span = 2; span <= size; span *= 2) {
      for (let step = span / 2; step >= 1; step /= 2) this.backend.run("sortStep", { ...fixed, span, step });
    }
  }
}

/** A search does one generation at a time, and leaves that generation's best in the flock of one that it was given. */
export interface Search {
  population: number;
  generations: number;
  /** Returns the number of cuckoos evaluated. */
  advance(generation: number): Promise<number>;
}
