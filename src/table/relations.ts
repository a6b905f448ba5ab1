// A column that others give exactly, as a change from baseline, a total or a BMI is.

/** column = the sum of weight x input, or `factor` x the product of input ^ weight. */
export interface Relation<Column = string> {
  column: Column;
  inputs: Column[];
  weights: number[];
  /** Only a product has one. */
  factor?: number;
  /** The decimals that the column is written with, if few. */
  decimals?: number;
  /** Each input's least and greatest known value. */
  ranges: number[][];
}

export function evaluate({ weights, factor }: Pick<Relation, "weights" | "factor">, inputs: ArrayLike<number>): number {
  let value = factor ?? 0;
  for (let i = 0; i < weights.length; i++)
    value = factor === undefined ? value + weights[i] * inputs[i] : value * inputs[i] ** weights[i];
  return value;
}

/** The input at `place` that gives `value`, with the other inputs as they are. */
export function solveFor(relation: Relation<unknown>, place: number, inputs: number[], value: number): number {
  const { weights, factor } = relation;
  const rest = evaluate(relation, inputs.with(place, Number(factor !== undefined)));
  return factor === undefined ? (value - rest) / weights[place] : (value / rest) ** (1 / weights[place]);
}

export function spellRelation({ column, inputs, weights, factor }: Relation): string {
  const [plus, minus] = factor === undefined ? [" + ", " - "] : [" x ", " / "];
  const terms = inputs.map((name, i) => (Math.abs(weights[i]) > 1 ? `${name}^${Math.abs(weights[i])}` : name));
  const above = [...((factor ?? 1) === 1 ? [] : [factor]), ...terms.filter((_, i) => weights[i] > 0)];
  return `${column} = ${[above.join(plus), ...terms.filter((_, i) => weights[i] < 0)].join(minus)}`;
}
