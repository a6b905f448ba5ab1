import { gapColumns, gapDots, gapStarts, loadRow } from "./block";
import { addReal, at, madd, real, word } from "./memory";

export function sweep(
  from: i32, to: i32, x: usize, rows: i32, stride: i32, variables: i32, gaps: i32, perGap: i32, eta: f32,
  block: usize, precision: usize, etas: usize, fills: usize,
): void {
  const starts = gapStarts(block), columns = gapColumns(block, rows);
  const centre = at(precision, (stride - 1) * stride);
  for (let row = from; row < to; row++) {
    const begin = word(starts, row), end = word(starts, row + 1);
    if (begin < end) loadRow(block, rows, stride, row, fills, centre, x);
    // Four dot products share one pass over the row; each is then corrected for the steps before it.
    for (let group = begin; group < end; group += 4) {
      let residuals = gapDots(x, precision, stride, columns, group, end);
      for (let gap = group; gap < min(end, group + 4); gap++) {
        const j = word(columns, gap), own = at(precision, j * stride);
        const step = f32x4.extract_lane(residuals, 0) * (-(perGap ? real(etas, gap) : eta) / real(own, j));
        addReal(x, j, step);
        addReal(fills, gap, step);
        const next = f32x4(
          real(own, word(columns, min(gap + 1, end - 1))),
          real(own, word(columns, min(gap + 2, end - 1))),
          real(own, word(columns, min(gap + 3, end - 1))),
          0,
        );
        residuals = madd(v128.shuffle<f32>(residuals, residuals, 1, 2, 3, 3), next, f32x4.splat(step));
      }
    }
  }
}
