import { choice, integer, number, type ValuesOf } from "../../specs.ts";
import { stopRule } from "../method.ts";

export const presetOptions = {
  minEggs: integer(1, 20, "preset: the fewest eggs of a cuckoo (default: 2)"),
  maxEggs: integer(1, 20, "preset: the most (default: 3)"),
  radius: number(0, 1e9, "preset: the laying radius coefficient (default: 5)"),
  survivors: number(1, 10, "preset: the most cuckoos, as a multiple of the first population (default: 1.3)"),
  clusters: integer(1, 63, "preset: k-means clusters (default: 1)"),
  motion: number(0, 100, "preset: the first flight coefficient (default: 1)"),
  motionStep: number(0, 100, "preset: its fall in each generation (default: 0.1)"),
};

export const options = {
  iterations: stopRule.iterations,
  preset: choice(["paper"], "the paper's search, preprocessing and settings"),
  population: integer(1, 1e6, "the number of cuckoos"),
  generations: integer(1, 1e6, "the number of generations"),
  stall: integer(1, 1e6, "stop after this many generations without a gain (default: 100)"),
  outliers: choice(["on", "off"], "keep outlier rows out of the reference (default: on under the preset)"),
  correlationWeight: number(0, 1e6, "the weight of the fitness's correlation term (default: 1)"),
  similarityWeight: number(0, 1e6, "the weight of its similarity term (default: 3)"),
  ...presetOptions,
};

export type CuckooOptions = ValuesOf<typeof options>;
