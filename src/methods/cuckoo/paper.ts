// Rajabioun's cuckoo optimisation, with the settings of Golabpour and others.
import { InputError } from "../../errors.ts";
import { sum } from "../../math/statistics.ts";
import { Random } from "../../random.ts";
import { kMeans } from "../../routines/dense.ts";
import type { Context } from "../method.ts";
import type { CuckooOptions } from "./options.ts";
import { Flock, type Search } from "./flock.ts";
import type { Problem } from "./problem.ts";

const CUCKOOS_PER_GAP = 5;
/** What the paper's own population may cost in one generation before it is cut down. */
const GENERATION_FLOPS = 4e10;
/** A normal start about the middle of the range, with a deviation of a sixth of it: 12 uniform steps of a twelfth. */
const START = { terms: 12, radius: 1 / 12 };

/** Cuckoos lie in order of rank, so the best of the cluster with the best mean score is its first. */
export function bestOfBestCluster(labels: Uint32Array, scoreOf: (rank: number) => number): number {
  const clusters: { first: number; total: number; size: number }[] = [];
  labels.forEach((label, rank) => {
    const cluster = (clusters[label] ??= { first: rank, total: 0, size: 0 });
    cluster.total += scoreOf(rank);
    cluster.size++;
  });
  return clusters.reduce((best, other) => (other.total / other.size < best.total / best.size ? other : best)).first;
}

export function paperSearch(problem: Problem, best: Flock, context: Context<CuckooOptions>, choices: string[]): Search {
  const { backend, options } = context;
  const {
    minEggs = 2,
    maxEggs = Math.max(3, minEggs),
    radius = 5,
    survivors = 1.3,
    clusters = 1,
    motion = 1,
    motionStep = 0.1,
  } = options;
  if (minEggs > maxEggs) throw new InputError("--min-eggs is above --max-eggs");
  const { gaps } = problem.block;
  const perCuckoo = survivors * (1 + maxEggs);
  const population =
    options.population ??
    Math.min(CUCKOOS_PER_GAP * gaps, Math.max(10, Math.floor(GENERATION_FLOPS / perCuckoo / problem.flops)));
  if (!options.population && population < CUCKOOS_PER_GAP * gaps) {
    choices.push(`Five cuckoos for each of ${gaps} gaps would be too many, so the population is ${population}.`);
  }
  const capacity = Math.round(survivors * population);
  if (capacity * (2 + maxEggs) * problem.nestStride > 8e8)
    throw new InputError(`${population} cuckoos of ${gaps} gaps, with their eggs, need over 3 GB: lower --population`);

  const random = new Random(context.seed, "cuckoo");
  const [flock, brood, goal] = [capacity, capacity * (1 + maxEggs), 1].map((size) => new Flock(backend, problem, size));
  const [parents, radii, order, leader] = [brood.size, brood.size, 2 ** Math.ceil(Math.log2(brood.size)), 1].map(
    (length) => backend.allocate(length),
  );
  backend.write(
    goal.nest,
    problem.lows.map((low) => low + 0.5),
  );
  backend.write(radii, new Float32Array(population).fill(START.radius));
  flock.size = population;
  flock.hatchFrom(goal, { parents, radii, seed: random.bits(), terms: START.terms });

  return {
    population,
    generations: options.generations ?? 10,
    advance: (generation) =>
      backend.scope(async () => {
        // Each cuckoo competes with its eggs, so it is listed first among them, with no radius.
        const eggs = Array.from({ length: flock.size }, () => minEggs + random.below(maxEggs - minEggs + 1));
        const allEggs = sum(eggs);
        brood.size = flock.size + allEggs;
        const [owners, reaches] = [new Uint32Array(brood.size), new Float32Array(brood.size)];
        eggs.reduce((at, own, cuckoo) => {
          owners.fill(cuckoo, at, at + own + 1);
          reaches.fill((radius * own) / allEggs, at + 1, at + own + 1);
          return at + own + 1;
        }, 0);
        backend.write(parents, owners);
        backend.write(radii, reaches);
        brood.hatchFrom(flock, { parents, radii, seed: random.bits(), terms: 1 });
        brood.evaluate();
        brood.rank(order);
        flock.size = Math.min(capacity, brood.size);
        flock.hatchFrom(brood, { parents: order });
        best.hatchFrom(brood, { parents: order });

        if (clusters > 1) {
          const { labels } = kMeans(backend, flock.parts, { variables: gaps, clusters, rounds: 5 }, random);
          const [ranked, scores] = [await backend.readIndices(order, flock.size), await backend.read(brood.scores)];
          const chosen = bestOfBestCluster(await backend.readIndices(labels), (rank) => scores[ranked[rank]]);
          backend.write(leader, Uint32Array.of(chosen));
        }
        goal.hatchFrom(flock, { parents: leader });
        flock.fly(goal.nest, Math.max(0, motion - motionStep * generation), random.bits(), false);
        return brood.size;
      }),
  };
}
