// What knn and lls share. Both fill a row from the rows nearest to it, so their model is the matrix itself.
import { InputError } from "../../errors.ts";
import { mean } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import { integer, type ValuesOf } from "../../specs.ts";
import { always, type Context, type Method } from "../method.ts";

const MOST_CELLS = 30e6;

/** Past this `evaluate` would wait on them. */
const MOST_ROWS_UNASKED = 20_000;

const options = { neighbours: integer(1, 1000, "how many rows a fill is taken from") };
export type DonorMethod = Method<Matrix, ValuesOf<typeof options>>;

export const fromDonors = {
  options,
  cost: (long, short) => 8 * long ** 2 * short,
  takesEitherAxis: always,
  contends: ({ rows }) => rows <= MOST_ROWS_UNASKED,
  async fit(matrix) {
    if (matrix.values.length > MOST_CELLS)
      throw new InputError(
        "this method compares all rows with all, and takes at most 30 million cells: use --method auto",
      );
    return { model: matrix, findings: { iterations: 1, converged: true } };
  },
} satisfies Partial<DonorMethod>;

/** Distances are in the table's own unit if it has just one, as both papers have them; otherwise in deviations. */
export function unitsOf({ oneUnit, scaling: { centres, scales } }: Context) {
  const common = mean(scales);
  return {
    gains: scales.map((scale) => (oneUnit ? scale / common : 1)),
    offsets: centres.map((centre) => (oneUnit ? centre / common : 0)),
  };
}
