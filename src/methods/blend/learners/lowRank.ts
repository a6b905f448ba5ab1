import type { Matrix } from "../../../matrix.ts";
import type { Context } from "../../method.ts";
import { type LowRank, svd } from "../../svd.ts";
import type { BlendOptions, Learner } from "./learner.ts";

/** It wins only where there are many variables, and few rows for each. */
const LEAST_VARIABLES = 24;
const MOST_ROWS_PER_VARIABLE = 8;

/** As one member of a blend it need not settle fully. */
const fitLoosely = (matrix: Matrix, context: Context<BlendOptions>) =>
  svd.fit(matrix, { ...context, options: { rank: context.options.rank, iterations: 20, tolerance: 5e-3 } });

export const lowRank: Learner<LowRank> = {
  words: "a shrunken low-rank model",
  label: () => "svd",
  async audition({ fold: { matrix }, gaussian }, context) {
    if (matrix.variables < LEAST_VARIABLES || matrix.rows >= MOST_ROWS_PER_VARIABLE * matrix.variables) return [];
    const { model, prediction } = await fitLoosely(matrix, context);
    return [{ ...gaussian, ...prediction, parameters: model }];
  },
  refit: async (_, { matrix }, context) => [(await fitLoosely(matrix, context)).model],
  async guess(members, matrix, gaussian, context) {
    const guesses = [];
    for (const member of members) guesses.push({ ...gaussian, ...(await svd.fill(member, matrix, context)) });
    return guesses;
  },
  stored: svd.stored!,
};
