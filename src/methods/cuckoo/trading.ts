// Our search. The similarity term is a sum over rows, and the correlation term nearly is, so every egg tries all rows
// at once and the flock trades: each row is taken from the egg that did best on it.
import { FAR } from "../../backends/kernels.ts";
import { clamp, dot } from "../../math/statistics.ts";
import { Random } from "../../random.ts";
import { expand, multiply } from "../../routines/dense.ts";
import type { Context } from "../method.ts";
import type { CuckooOptions } from "./options.ts";
import { Flock, type Search } from "./flock.ts";
import { correlations, type Problem } from "./problem.ts";

/** The arithmetic that a search of the default size may take. */
const BUDGET = 3e9;

/**
 * A filled row times this gives the correlation term's slope in each of its cells. The sign of each difference is softened to within `softness`, and averaged
 * over generations in `signs`: at the optimum many differences are 0, where the sign itself would only flicker.
 */
function correlationPulls(problem: Problem, moments: Float32Array, signs: Float64Array, softness: number) {
  const { matrix, baseline, weights } = problem;
  const { variables, stride } = matrix;
  const gram = (i: number, j: number) =>
    baseline[i * stride + j] + moments[j * stride + i] + (i === j ? 0 : moments[i * stride + j]);
  const { means, inverses, between } = correlations(gram, matrix);
  const weight = weights.correlationWeight / Math.max(weights.similarityWeight, 1e-12);
  const pulls = new Float32Array(stride ** 2);
  const pull = new Float64Array(variables);
  for (let i = 0; i < variables; i++) {
    pull[i] = 0;
    for (let j = 0; j < variables; j++) {
      if (j === i) continue;
      const correlation = between(i, j);
      const difference = (correlation - baseline[(stride + i) * stride + j]) / softness;
      const sign = clamp(signs[i * variables + j] + difference, -1, 1);
      signs[i * variables + j] += 0.2 * (sign - signs[i * variables + j]);
      pull[j] = weight * sign * inverses[i] * inverses[j];
      pull[i] -= weight * sign * correlation * inverses[i] ** 2;
    }
    for (let j = 0; j < variables; j++) pulls[j * stride + i] = pull[j];
    pulls[(stride - 1) * stride + i] = -dot(pull, means);
  }
  return pulls;
}

export function tradingSearch(problem: Problem, best: Flock, context: Context<CuckooOptions>): Search {
  const { backend, options } = context;
  const { block } = problem;
  const affordable = BUDGET / problem.flops;
  const population = options.population ?? clamp(Math.round(Math.sqrt(affordable) / 3), 8, 64);
  const flights = population < 32 ? 8 : 16;
  const generations = options.generations ?? clamp(Math.round(affordable / (population + flights)), 25, 200);
  const random = new Random(context.seed, "cuckoo");
  // A flock too large to keep is laid and traded a brood at a time.
  const broods = Math.ceil((population * problem.nestStride) / 2 ** 26);
  const [eggs, flyers] = [Math.ceil(population / broods), flights].map((size) => new Flock(backend, problem, size));
  const [parents, radii] = [Math.max(eggs.size, flights), eggs.size].map((length) => backend.allocate(length));
  const [slopes, goal, record, order] = [block.gaps, block.gaps, block.rows, flights].map((length) =>
    backend.allocate(length),
  );
  const [pulls, filled, dense] = [block.stride, block.rows, block.rows].map((rows) =>
    backend.allocate(rows * block.stride),
  );
  const signs = new Float64Array(block.variables ** 2);
  best.evaluate();

  return {
    population,
    generations,
    async advance(generation) {
      const age = generation / generations;
      backend.write(pulls, correlationPulls(problem, await backend.read(best.moments), signs, 0.02 * 0.3 ** age));
      multiply(backend, expand(backend, { ...block, fills: best.nest }, filled), pulls, dense);
      backend.run("pickGaps", { ...block, dense, fills: slopes });
      backend.write(record, new Float32Array(block.rows).fill(FAR));
      // The first egg is the leader itself, so no row gets worse.
      backend.write(radii, new Float32Array(eggs.size).fill(0.3 * 0.02 ** age, 1));
      for (let brood = 0; brood < broods; brood++) {
        eggs.hatchFrom(best, { parents, radii, seed: random.bits(), terms: 1, octaves: 3 });
        eggs.evaluate((sizes) => backend.run("trade", { ...block, ...sizes, costs: eggs.costs, slopes, record, goal }));
      }
      // All rows moving at once can overshoot, so the true fitness picks how far to fly.
      flyers.hatchFrom(best, { parents });
      flyers.fly(goal, 1, random.bits(), true);
      flyers.evaluate();
      flyers.rank(order);
      best.hatchFrom(flyers, { parents: order });
      return broods * eggs.size + flights;
    },
  };
}
