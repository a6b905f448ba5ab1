import type { KernelName, Sizes } from "../kernels.ts";

export type ShaderName = Exclude<KernelName, "gapGram">;

// These mirror the constants of shaders/common/.
const THREADS = 64;
const TILE = 64;
const WORKSPACE = 2048;

const each = (items: number) => Math.ceil(items / THREADS);
const tiles = (length: number) => Math.ceil(length / TILE);
const triangle = (side: number) => (side * (side + 1)) / 2;

/** Workgroups loop over the pairs, so that their scratch space is bounded. Short rows take a thread each, not a workgroup. */
export function conditionPlan({ rows, slots, stride, mostGaps }: Sizes<"condition">) {
  const area = stride + mostGaps + 1 + triangle(mostGaps + 1);
  const narrow = stride <= 128 && mostGaps <= 32;
  const teams = narrow ? THREADS : 1;
  const groups = Math.max(1, Math.min(Math.ceil((rows * slots) / teams), 8192, Math.floor(2 ** 25 / (teams * area))));
  const scratch = narrow || area > WORKSPACE ? groups * teams * area : 4;
  return { shader: narrow ? "conditionNarrow" : "condition", groups, scratch };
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
  condition: (a) => conditionPlan(a).groups,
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
