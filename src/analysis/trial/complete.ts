// A trial's completed tables: by conditional means, or drawn.
import { clamp } from "../../math/statistics.ts";
import type { Random } from "../../random.ts";
import type { Design } from "./design.ts";
import { deltaOf, type Scenario } from "./means.ts";
import { bridger, carryOn, type Chance, type Repeated } from "./repeated.ts";

/** Each group's rows. */
export type Completed = Float64Array[][];

/** An outcome of two levels is drawn as 0 or 1, by the chance that the linear model gives. */
export const chanceFor = ({ event }: Design, random: Random): Chance =>
  event ? (mean) => Number(random.uniform() < mean) : (mean, deviate) => mean + deviate;

/**
 * Returns a function that completes the table under each scenario. They share their noise, so that they differ only by
 * assumption. The tables are overwritten by its next call. `limits` are those of each visit, in the outcome's unit.
 */
export function completer(design: Design, scenarios: Scenario[]) {
  const { groups, terms, visits, centre, spread } = design;
  const tables: Completed[] = scenarios.map(() =>
    groups.map(({ rows, holes, last }) =>
      holes.length > 0 || last < visits - 1 ? rows.map((row) => row.slice()) : rows,
    ),
  );
  const [bridged, deviates] = [new Float64Array(terms + visits), new Float64Array(visits)];
  return (model: Repeated, limits: number[][], random?: Random): Completed[] => {
    const chance = random && chanceFor(design, random);
    const [lows, highs] = [0, 1].map((end) => limits.map((own) => (own[end] - centre) / spread));
    groups.forEach((group, g) => {
      const { rows, last, holes } = group;
      if (tables[0][g] === rows) return;
      const bridge = bridger(group, model, random, chance);
      for (let i = 0; i < rows.length; i++) {
        bridged.set(rows[i]);
        bridge(bridged);
        for (let t = last + 1; random && t < visits; t++) deviates[t] = random.normal();
        const delta = deltaOf(design, bridged);
        for (let s = 0; s < scenarios.length; s++) {
          const row = tables[s][g][i];
          row.set(bridged);
          carryOn(row, last, model, scenarios[s].assumption ?? group.strategy, random && deviates, chance);
          for (const t of holes) row[terms + t] = clamp(row[terms + t], lows[t], highs[t]);
          for (let t = last + 1; t < visits; t++) row[terms + t] = clamp(row[terms + t] + delta, lows[t], highs[t]);
        }
      }
    });
    return tables;
  };
}
