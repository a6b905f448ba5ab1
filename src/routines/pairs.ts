import type { Backend } from "../backends/backend.ts";
import { type Buffer, Wanted } from "../backends/kernels.ts";
import { gapsIn, type Matrix } from "../matrix.ts";
import type { Block } from "./blocks.ts";

/** A block's rows, each paired with `slots` of a model's components. Pair number = row * slots + slot. */
export interface Pairs extends Block {
  components: number;
  slots: number;
  /** Where each component's pairs start, then (pair, component) for all of them. */
  pairs: Buffer;
  /** For each pair: squared distance, log determinant, share and weight. */
  states: Buffer;
}

export const STATE = { distance: 0, share: 2, weight: 3, length: 4 } as const;

/**
 * `choices` names each pair's component; without it there is one. A row starts wholly in its first slot, with `weights`.
 * Pairs are sorted by their number of gaps, so that the four that the CPU solves together are alike.
 */
export function pairRows(
  backend: Backend,
  matrix: Matrix,
  block: Block,
  { components = 1, choices, weights }: { components?: number; choices?: Uint32Array; weights?: Float32Array } = {},
): Pairs {
  const { rows, firstRow } = block;
  const slots = choices ? choices.length / rows : 1;
  const places = new Uint32Array(block.mostGaps + 2);
  for (let row = 0; row < rows; row++) places[gapsIn(matrix, firstRow + row) + 1]++;
  for (let gaps = 1; gaps < places.length; gaps++) places[gaps] += places[gaps - 1];
  const byGaps = new Uint32Array(rows);
  for (let row = 0; row < rows; row++) byGaps[places[gapsIn(matrix, firstRow + row)]++] = row;

  const list = new Uint32Array(components + 1 + 2 * rows * slots);
  for (let pair = 0; pair < rows * slots; pair++) list[(choices ? choices[pair] : 0) + 1]++;
  for (let k = 0; k < components; k++) list[k + 1] += list[k];
  const next = list.slice(0, components);
  const states = new Float32Array(STATE.length * rows * slots);
  for (let row = 0, state = 0; row < rows; row++, state += STATE.length * slots)
    states[state + STATE.share] = states[state + STATE.weight] = weights ? weights[firstRow + row] : 1;
  for (let n = 0; n < rows; n++) {
    const first = byGaps[n] * slots;
    for (let pair = first; pair < first + slots; pair++) {
      const component = choices ? choices[pair] : 0;
      const at = components + 1 + 2 * next[component]++;
      list[at] = pair;
      list[at + 1] = component;
    }
  }
  const fills = choices ? backend.allocate(slots * block.gaps) : block.fills;
  return { ...block, components, slots, fills, pairs: backend.upload(list), states: backend.upload(states) };
}

export interface Conditioning {
  fills?: boolean;
  /** Each pair's distance and log determinant go into its state. */
  scores?: boolean;
  variances?: Buffer;
  /** Standard normal values: the fills become draws. */
  noise?: Buffer;
  /** Takes the fills' covariances, weighted by share. */
  spread?: { splits: number; partials: Buffer };
  /** Pairs with a smaller share are passed over. */
  leastShare?: number;
}

export function condition(backend: Backend, pairs: Pairs, gaussians: Buffer, asked: Conditioning): void {
  const { fills, scores, variances, noise, spread, leastShare = 0 } = asked;
  backend.run("condition", {
    ...pairs,
    gaussians,
    leastShare,
    wanted:
      (fills ? Wanted.fills : 0) |
      (scores ? Wanted.scores : 0) |
      (variances ? Wanted.variances : 0) |
      (noise ? Wanted.draw : 0) |
      (spread ? Wanted.spread : 0),
    splits: spread?.splits ?? backend.splits(pairs.rows, 1),
    extras: variances ?? noise,
    partials: spread?.partials,
  });
}
