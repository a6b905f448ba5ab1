// em, mixture and auto are three plans for one kind of model.
import type { Matrix } from "../matrix.ts";
import { drawFromEnsemble } from "./gaussian/draws.ts";
import { type Ensemble, fillEnsemble } from "./gaussian/ensemble.ts";
import { stepFlops } from "./gaussian/fit.ts";
import { learnEnsemble } from "./gaussian/learn.ts";
import { residualsAffordable } from "./gaussian/residuals.ts";
import type { Plan } from "./gaussian/tune.ts";
import { type Context, limitVariables, type Method } from "./method.ts";

/** In the order in which they are worth their cost. */
const SIZES = [12, 2, 32, 5, 96];
const ROWS_PER_COMPONENT = 6;
const MIXTURE_WORDS = 2 ** 23;
/** One more mixture is fitted for each time that an EM step fits into this. */
const MIXTURE_FLOPS = 2e10;

function mixtureSizes(matrix: Matrix, least: number): number[] {
  const { rows, stride, variables } = matrix;
  if (variables < 2) return [];
  const fitting = SIZES.filter((size) => 40 + size * ROWS_PER_COMPONENT <= rows && size * stride ** 2 <= MIXTURE_WORDS);
  return fitting.slice(0, Math.max(least, Math.floor(MIXTURE_FLOPS / stepFlops(matrix))));
}

function ensembleMethod(name: string, planFor: (matrix: Matrix, context: Context) => Partial<Plan>): Method<Ensemble> {
  return {
    fit(matrix, context) {
      limitVariables(matrix, name);
      const { detectionLimit = name === "auto" ? "auto" : "off", draws } = context.settings;
      const limit = detectionLimit === "auto" && !context.intensities ? "off" : detectionLimit;
      // Draws come from the Gaussian alone.
      const own = draws ? {} : planFor(matrix, context);
      return learnEnsemble(
        matrix,
        { sizes: () => [], weighted: false, neighbours: false, lowRank: false, limit, ...own },
        context,
      );
    },
    fill: fillEnsemble,
    draw: drawFromEnsemble,
  };
}

export const em = ensembleMethod("em", () => ({}));

export const mixture = ensembleMethod("mixture", () => ({ sizes: (fitted) => mixtureSizes(fitted, 2) }));

export const blended = ensembleMethod("auto", (matrix, { saving }) => ({
  sizes: (fitted) => mixtureSizes(fitted, 0),
  weighted: true,
  lowRank: matrix.variables >= 24 && matrix.rows < 8 * matrix.variables,
  neighbours: !saving && residualsAffordable(matrix),
}));
