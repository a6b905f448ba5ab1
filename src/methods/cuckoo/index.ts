// Cuckoo search over the fitness of Golabpour and others; docs/methods.md gives our reading of it.
import { columnMeans } from "../baselines.ts";
import type { Method } from "../method.ts";
import { Flock } from "./flock.ts";
import { paperSearch } from "./paper.ts";
import { poseProblem } from "./problem.ts";
import { tradingSearch } from "./trading.ts";

export const cuckoo: Method<object> = {
  async fit(matrix, context) {
    const { backend, settings } = context;
    const gaps = matrix.gapColumns.length;
    if (gaps === 0) return columnMeans.fit(matrix, context);
    return backend.scope(async () => {
      const choices: string[] = [];
      const problem = await poseProblem(matrix, context, choices);
      const best = new Flock(backend, problem, 1);
      const search = settings.preset
        ? paperSearch(problem, best, context, choices)
        : tradingSearch(problem, best, context);
      const { stall = 100, iterations: cap = Infinity } = settings;
      const generations = Math.min(search.generations, cap);
      const fitnessByGeneration: number[] = [];
      let champion = { fitness: Infinity, generation: 0, nest: new Float32Array(gaps) as Float32Array };
      let evaluations = 0;
      for (let generation = 0; generation < generations && generation - champion.generation <= stall; generation++) {
        context.progress("searching", generation, generations);
        evaluations += (await search.advance(generation)) + 1;
        best.evaluate();
        const [fitness] = await backend.read(best.scores);
        if (fitness < champion.fitness) champion = { fitness, generation, nest: await backend.read(best.nest, gaps) };
        fitnessByGeneration.push(champion.fitness);
        settings.onProgress?.({
          phase: "fitness",
          done: generation + 1,
          total: generations,
          fitness: champion.fitness,
        });
      }
      const { fitness, nest } = champion;
      const iterations = fitnessByGeneration.length;
      // Settled means that the last tenth of the search gained under 0.1%.
      const converged = fitnessByGeneration[iterations - 1 - Math.ceil(iterations / 10)] <= 1.001 * fitness;
      return {
        model: {},
        findings: {
          iterations,
          converged,
          choices,
          fitness,
          fitnessByGeneration,
          evaluations,
          population: search.population,
        },
        prediction: { fills: nest.map(problem.restore) },
      };
    });
  },
  /** Rows that took no part in the search have nothing to be compared on. */
  fill: columnMeans.fill,
};
