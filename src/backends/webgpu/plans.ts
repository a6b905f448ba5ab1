import type { KernelName, Sizes } from "../kernels.ts";

export type ShaderName = Exclude<KernelName, "gapGram">;

// These mirror the constants of shaders/common/.
const THREADS = 64;
const TILE = 64;
const WORKSPACE = 2048;
const NARROW_STRIDE = 128;
const NARROW_GAPS = 32;

const each = (items: number) => Math.ceil(items / THREADS);
const tiles = (length: number) => Math.ceil(length / TILE);
const triangle = (side: number) => (side * (side + 1)) / 2;

/**
 * Short rows with few gaps take a thread each, and the others a workgroup. Both kernels loop over the pairs,
 * so that their scratch space is bounded.
 */
export function conditionPlans({ rows, slots, stride, mostGaps }: Sizes<"condition">) {
  const plan = (shader: string, teams: number, gaps: number, most: number) => {
    const area = stride + gaps + 1 + triangle(gaps + 1);
    const groups = Math.max(1, Math.min(Math.ceil((rows * slots) / teams), most, Math.floor(2 ** 25 / (teams * area))));
    return { shader, groups, scratch: teams > 1 || area > WORKSPACE ? groups * teams * area : 4 };
  };
  if (stride > NARROW_STRIDE) return [plan("condition", 1, mostGaps, 8192)];
  const narrow = plan("conditionNarrow", THREADS, Math.min(mostGaps, NARROW_GAPS), 8192);
  return mostGaps > NARROW_GAPS ? [narrow, plan("condition", 1, mostGaps, 1024)] : [narrow];
}

/** Each kernel's number of workgroups. */
export const workgroups: { [K in ShaderName]: (sizes: Sizes<K>) => number } = {
  sum: (a) => each(a.length / 4),
  change: (a) => a.parts,
  gram: (a) => a.components * a.splits * triangle(tiles(a.stride)),
  covariance: (a) => each(a.components * a.stride ** 2),
  shrink: (a) => a.components,
  invertPanel: (a) => a.components * each(a.stride),
  invertUpdate: (a) => a.components * triangle(tiles(a.stride)),
  invertFinish: (a) => each(a.components * a.stride ** 2),
  sweep: (a) => a.rows,
  condition: (a) => conditionPlans(a)[0].groups,
  weigh: (a) => each(a.rows),
  expand: (a) => each((a.rows * a.stride) / 4),
  pickGaps: (a) => each(a.rows * a.stride),
  multiply: (a) => a.splits * tiles(a.rows) * tiles(a.columns),
  maskedMean: (a) => each(a.length / 4),
  smallest: (a) => each(a.queries),
  indicator: (a) => each(a.rows * a.pitch),
  centroids: (a) => a.clusters,
  lay: (a) => each(a.rows * a.stride),
  fly: (a) => each(a.rows * a.gaps),
  rowCosts: (a) => a.rows * each(a.cuckoos),
  gapMoments: (a) => each((a.cuckoos * a.variables * a.stride) / 4),
  fitness: (a) => a.cuckoos,
  trade: (a) => a.rows,
  sortStep: (a) => each(a.size),
  chooseGoal: () => 1,
};

/** The longest loop that one thread runs, for the kernels whose loops some extreme shape makes long. */
export const longestLoops: { [K in ShaderName]?: (sizes: Sizes<K>) => number } = {
  condition: (a) => a.mostGaps ** 3 / 128,
  smallest: (a) => a.candidates / 4 + Math.min(a.candidates, 100 * a.count) * (a.count / 2),
  multiply: (a) => (4 * a.depth) / a.splits,
  gapMoments: (a) => 4 * Math.min(a.rows, a.nestStride),
  rowCosts: (a) => (a.pitch / 16) * a.stride,
  fitness: (a) => a.rows / THREADS + a.stride ** 2,
};

/** Kernels that stream memory do their arithmetic this much slower than a tiled product. */
export const slowness: { [K in KernelName]?: number } = { sweep: 8, condition: 8, smallest: 8, gapMoments: 8 };

export const drainWorkgroups = (a: Sizes<"condition">): number => each(a.components * a.stride ** 2);
export const spreadWords = (a: Sizes<"condition">): number => 2 * a.components * triangle(a.variables);
