// The analysis of the conditional means, with jackknife standard errors (Wolbers and others 2022). It needs no draws.
import { cholesky, type Rows, solve, zeros } from "../../math/linear.ts";
import { deviation, dot, range } from "../../math/statistics.ts";
import type { Assumption } from "../../plan/options.ts";
import { Random } from "../../random.ts";
import type { Design } from "./design.ts";
import { addSums, bridger, carryOn, fitRepeated, type Group, type Repeated, sumsOf } from "./repeated.ts";

/** One assumption for all, or undefined for each patient's own; and the visits to analyse under it. */
export interface Scenario {
  assumption?: Assumption;
  visits: number[];
}

/** Past this many patients, they are left out in random batches: this many divided by the patterns of gaps, within limits. */
const MOST_SINGLY = 1000;
const BATCHES = { work: 8000, least: 100 };

/** The factor of the design's cross-products, over the patients for whom a visit exists. */
export function designFactor({ terms }: Design, groups: Group[], visit: number): Rows {
  const total = zeros(terms, terms);
  for (const { open, sums } of groups) if (open[visit]) addSums(total, sums);
  return cholesky(total);
}

/** What a row, or a sum of rows, gains at each visit after drop-out. */
export const deltaOf = ({ deltas, spread }: Design, row: Float64Array): number => dot(deltas, row) / spread;

/** For each scenario and each of its visits, the ANCOVA's coefficients. Conditional means are linear, so sums complete as rows do. */
function coefficientsOf(design: Design, groups: Group[], model: Repeated, scenarios: Scenario[]): Float64Array[][] {
  const { terms } = design;
  const sides = scenarios.map(({ visits }) => zeros(visits.length, terms));
  const row = new Float64Array(terms + design.visits);
  for (const group of groups) {
    const bridge = bridger(group, model);
    for (let k = 0; k < terms; k++) {
      row.set(group.sums[k]);
      bridge(row);
      scenarios.forEach(({ assumption = group.strategy, visits }, s) => {
        carryOn(row, group.last, model, assumption);
        visits.forEach((t, v) => {
          if (group.open[t]) sides[s][v][k] += row[terms + t] + (t > group.last ? deltaOf(design, row) : 0);
        });
      });
    }
  }
  const factors = range(design.visits).map((t) => designFactor(design, groups, t));
  return scenarios.map(({ visits }, s) => visits.map((t, v) => solve(factors[t], sides[s][v])));
}

/** Returns the estimate of any function of one ANCOVA's coefficients, with its standard error. */
export async function jackknife(
  design: Design,
  model: Repeated,
  scenarios: Scenario[],
  pause: (done: number, total: number) => Promise<void>,
) {
  const { groups, terms, visits } = design;
  const members = groups.flatMap((group, g) => group.rows.map((row) => ({ g, row })));
  const count =
    members.length <= MOST_SINGLY
      ? members.length
      : Math.min(MOST_SINGLY, Math.max(BATCHES.least, Math.floor(BATCHES.work / groups.length)));
  const batches = range(count).map((): typeof members => []);
  new Random(0, "jackknife").sample(members.length).forEach((i, place) => batches[place % count].push(members[i]));
  const replicates: Float64Array[][][] = [];
  for (const batch of batches) {
    if (replicates.length % 32 === 0) await pause(replicates.length, count);
    const rest = groups
      .map((group, g) => {
        const out = batch.filter((member) => member.g === g).map(({ row }) => row);
        if (out.length === 0) return group;
        const sums = group.sums.map((row) => row.slice());
        addSums(sums, sumsOf(out, terms + visits), -1);
        return { ...group, sums, count: group.count - out.length };
      })
      .filter((group) => group.count > 0);
    replicates.push(coefficientsOf(design, rest, fitRepeated(design, rest, model, 1e-6).model, scenarios));
  }
  const whole = coefficientsOf(design, groups, model, scenarios);
  return (scenario: number, visit: number, measure: (coefficients: Float64Array) => number) => ({
    estimate: measure(whole[scenario][visit]),
    standardError: Math.sqrt(count - 1) * deviation(replicates.map((own) => measure(own[scenario][visit]))),
  });
}
