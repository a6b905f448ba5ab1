// Cuckoo search over the fitness of Golabpour and others; docs/methods.md gives our reading of it.
import { flagOf } from "../../specs.ts";
import { columnMeans } from "../baselines.ts";
import { always, gramCost, type Method } from "../method.ts";
import { type CuckooOptions, options, presetOptions } from "./options.ts";

export const cuckoo: Method<object, CuckooOptions> = {
  options,
  heading: "Cuckoo search",
  impliedBy: "preset",
  objection(given) {
    const stray = Object.keys(presetOptions).find((name) => name in given);
    return stray && !given.preset ? `${flagOf(stray)} needs --preset paper` : undefined;
  },
  cost: (long, short, { population, generations = 25 }) =>
    population ? 4 * population * generations * long * Math.min(long, 1024) : gramCost(5000)(long, short),
  sentence: () => "cuckoo search on the fitness of Golabpour et al. (2017)",
  takesEitherAxis: always,
  fit: async (matrix, context) => (await import("./search.ts")).search(matrix, context),
  /** Rows that took no part in the search have nothing to be compared on. */
  fill: columnMeans.fill,
};
