// How each kernel is spread over the GPU: no thread's loop grows with the job while the rest of the device is idle.
import { GpuError } from "../../errors.ts";
import { clamp } from "../../math/statistics.ts";
import { type Arguments, type Buffer, type SharedName, Wanted } from "../kernels.ts";

/** One dispatch. Its shader takes what it names from `with`, or else from the kernel's arguments. */
export interface Dispatch {
  groups: number;
  /** The kernel's own, by default. */
  shader?: string;
  constants?: Record<string, number>;
  with?: Record<string, number | Buffer | undefined>;
}

/** Lends a buffer that lasts from launch to launch. */
type Keep = (key: string, length: number) => Buffer;

// These mirror the constants of shaders/.
const THREADS = 64;
const TILE = 64;
const WORKSPACE = 2048;
const [TERMS, TOTAL] = [1, 2];

/** Workgroups that fill a large GPU. */
const PLENTY = 2048;
/** A loop this short costs less than sharing it out. */
const SHORT = 32;
/** A dispatch cannot be interrupted, and one row of more gaps would take long enough for a driver to reset. */
export const MOST_GAPS = 1024;

const each = (items: number) => Math.ceil(items / THREADS);
const tiles = (length: number) => Math.ceil(length / TILE);
const triangle = (side: number) => (side * (side + 1)) / 2;
const teamOf = (threads: number) => 2 ** Math.ceil(Math.log2(clamp(threads, 1, THREADS)));

/** Items that each loop `length` times get a team of threads each, if they are too few to fill the GPU. */
function inTeams(items: number, length: number): Dispatch[] {
  const team = teamOf(Math.min(length / SHORT, (PLENTY * THREADS) / items));
  return [{ groups: each(items * team), with: { team } }];
}

/** Likewise for items that each take a workgroup: their parts are summed in one dispatch, and used in a second. */
function inParts(items: number, length: number, keep: Keep): Dispatch[] {
  const parts = clamp(Math.floor(length / THREADS / SHORT), 1, Math.ceil(PLENTY / items));
  const partTotals = keep("parts", 2 * PLENTY);
  const stages = parts > 1 ? [TERMS, TOTAL] : [TERMS | TOTAL];
  return stages.map((stage) => ({ groups: items * parts, with: { parts, stage, partTotals } }));
}

/** A product of few tiles and a great depth is made in slices, which are then added up. */
function multiplying(a: Arguments<"multiply">, keep: Keep): Dispatch[] {
  const [groups, length] = [tiles(a.rows) * tiles(a.columns), a.rows * a.columns];
  const splits = Math.floor(Math.min(PLENTY / groups, a.depth / (16 * SHORT)));
  if (a.splits > 1 || a.accumulate || splits < 2) return [{ groups: a.splits * groups }];
  const slices = keep("slices", splits * length);
  const [adding] = inTeams(length / 4, splits);
  return [
    { groups: splits * groups, with: { splits, product: slices } },
    { ...adding, shader: "sum", with: { ...adding.with, length, count: splits, slices, total: a.product } },
  ];
}

/**
 * A pair gets a thread, or a square of 8 or 16 threads a side, by its number of gaps. Workgroups loop over the pairs,
 * so that scratch space is bounded. WGSL has no float atomics, so the spread is summed in fixed point and then drained.
 */
function conditioning(a: Arguments<"condition">, keep: Keep): Dispatch[] {
  if (a.mostGaps > MOST_GAPS)
    throw new GpuError(
      `a row with over ${MOST_GAPS} gaps would hold the GPU for seconds; the CPU backend has no such limit`,
    );
  const spreads = a.wanted & Wanted.spread;
  const spread = keep("spread", spreads ? 2 * a.components * triangle(a.variables) : 4);
  const tiers = [
    ...(a.stride <= 128 ? [{ side: 1, upTo: 32 }] : []),
    { side: 8, upTo: 64 },
    { side: 16, upTo: MOST_GAPS },
  ];
  const dispatches = tiers.flatMap(({ side, upTo }, i): Dispatch[] => {
    const [leastGaps, mostGaps] = [i > 0 ? tiers[i - 1].upTo + 1 : 0, Math.min(upTo, a.mostGaps)];
    if (leastGaps > mostGaps) return [];
    const area = a.stride + mostGaps + 1 + triangle(mostGaps + 1);
    const teams = side === 1 ? THREADS : 1;
    // A tier that only a few rows may need starts few workgroups.
    const most = a.gaps >= (a.rows * leastGaps) / 2 ? 4 * PLENTY : PLENTY / 4;
    const groups = clamp(
      Math.ceil((a.rows * a.slots) / teams),
      1,
      Math.min(most, Math.floor(2 ** 25 / (teams * area))),
    );
    const scratch = keep("scratch", side === 1 || area > WORKSPACE ? groups * teams * area : 4);
    const shader = side === 1 ? { shader: "conditionNarrow" } : { constants: { SIDE: side } };
    return [{ ...shader, groups, with: { leastGaps, mostGaps, spread, scratch } }];
  });
  const drain = { shader: "drainSpread", groups: each(a.components * a.stride ** 2), with: { spread } };
  return spreads ? [...dispatches, drain] : dispatches;
}

/** Each kernel's dispatches, or just the workgroups of its only one. */
export const plans: { [K in SharedName]: (args: Arguments<K>, keep: Keep) => number | Dispatch[] } = {
  sum: (a) => inTeams(a.length / 4, a.count),
  change: (a) => a.parts,
  gram: (a) => a.components * a.splits * triangle(tiles(a.stride)),
  covariance: (a) => each(a.components * a.stride ** 2),
  shrink: (a, keep) => inParts(a.components, (a.variables * a.stride) / 4, keep),
  invertPanel: (a) => a.components * each(a.stride),
  invertUpdate: (a) => a.components * triangle(tiles(a.stride)),
  invertFinish: (a) => each(a.components * a.stride ** 2),
  sweep: (a) => a.rows,
  condition: conditioning,
  weigh: (a) => each(a.rows),
  mix: (a) => each(a.rows * a.stride),
  expand: (a) => each((a.rows * a.stride) / 4),
  pickGaps: (a) => each(a.rows * a.stride),
  multiply: multiplying,
  maskedMean: (a) => each(a.length / 4),
  smallest(a) {
    // Even among many queries: a team reads a row together, and after the first pass reads only a part of it.
    const team = teamOf(a.candidates / SHORT);
    return [{ groups: each(a.queries * team), with: { team } }];
  },
  indicator: (a) => each(a.rows * a.pitch),
  centroids: (a, keep) => inParts(a.clusters, a.variables, keep),
  lay: (a) => each(a.rows * a.stride),
  fly: (a) => each(a.rows * a.gaps),
  rowCosts: (a) => inTeams(a.rows * a.cuckoos, (a.pitch / 16) * Math.ceil(a.nestStride / a.rows)),
  gapMoments: (a) => inTeams((a.cuckoos * a.variables * a.stride) / 4, Math.min(a.rows, a.nestStride)),
  fitness: (a, keep) => inParts(a.cuckoos, a.variables ** 2 + a.rows, keep),
  trade: (a) => a.rows,
  sortStep: (a) => each(a.size),
};

/** Kernels that stream memory do their arithmetic this much slower than a tiled product. */
export const slowness: Record<string, number | undefined> = { sweep: 8, condition: 8, smallest: 8, gapMoments: 8 };
