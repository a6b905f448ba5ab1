// What knn and lls share. Both fill a row from the rows nearest to it, so their model is the matrix itself.
import { InputError } from "../../errors.ts";
import { mean } from "../../math/statistics.ts";
import type { Matrix } from "../../matrix.ts";
import type { Context } from "../method.ts";

const MOST_CELLS = 30e6;

export async function keepRows(matrix: Matrix, { settings }: Context) {
  if (matrix.values.length > MOST_CELLS) {
    throw new InputError(
      `${settings.method} compares all rows with all, and takes at most 30 million cells: use --method auto`,
    );
  }
  return { model: matrix, findings: { iterations: 1, converged: true } };
}

/** Distances are in the table's own unit if it has just one, as both papers have them; otherwise in deviations. */
export function unitsOf({ oneUnit, scaling: { centres, scales } }: Context) {
  const common = mean(scales);
  return {
    gains: scales.map((scale) => (oneUnit ? scale / common : 1)),
    offsets: centres.map((centre) => (oneUnit ? centre / common : 0)),
  };
}
