// A block of rows: the address of its cells, which stay in their matrix, then each row's first gap, then each gap's column.
import { at, madd, real, setReal, setVector, vector, word } from "./memory";

@inline export function gapStarts(block: usize): usize { return at(block, 1); }
@inline export function gapColumns(block: usize, rows: i32): usize { return at(block, rows + 2); }

/** A row with its fills (zeros if `fills` is 0) in place, less `centre` (unless that is 0). */
@inline export function loadRow(block: usize, rows: i32, stride: i32, row: i32, fills: usize, centre: usize, out: usize): void {
  const cells = at(load<usize>(block), row * stride);
  const starts = gapStarts(block), columns = gapColumns(block, rows);
  if (centre) for (let j = 0; j < stride; j += 4) setVector(out, j, f32x4.sub(vector(cells, j), vector(centre, j)));
  else for (let j = 0; j < stride; j += 4) setVector(out, j, vector(cells, j));
  for (let gap = word(starts, row), end = word(starts, row + 1); gap < end; gap++) {
    const j = word(columns, gap);
    setReal(out, j, fills ? real(fills, gap) - (centre ? real(centre, j) : 0) : 0);
  }
}

/** The dot products of `x` with four rows, one in each lane. */
@inline export function dots(x: usize, a: usize, b: usize, c: usize, d: usize, length: i32): v128 {
  let sa = f32x4.splat(0), sb = sa, sc = sa, sd = sa;
  for (let offset: usize = 0, end = <usize>length << 2; offset < end; offset += 16) {
    const v = v128.load(x + offset);
    sa = madd(sa, v, v128.load(a + offset));
    sb = madd(sb, v, v128.load(b + offset));
    sc = madd(sc, v, v128.load(c + offset));
    sd = madd(sd, v, v128.load(d + offset));
  }
  const ab = f32x4.add(v128.shuffle<f32>(sa, sb, 0, 4, 1, 5), v128.shuffle<f32>(sa, sb, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<f32>(sc, sd, 0, 4, 1, 5), v128.shuffle<f32>(sc, sd, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<f32>(ab, cd, 0, 1, 4, 5), v128.shuffle<f32>(ab, cd, 2, 3, 6, 7));
}

/** `x` against the precision rows of up to four gaps, from `gap` on. */
@inline export function gapDots(x: usize, precision: usize, stride: i32, columns: usize, gap: i32, end: i32): v128 {
  return dots(
    x,
    at(precision, word(columns, gap) * stride),
    at(precision, word(columns, min(gap + 1, end - 1)) * stride),
    at(precision, word(columns, min(gap + 2, end - 1)) * stride),
    at(precision, word(columns, min(gap + 3, end - 1)) * stride),
    stride,
  );
}

/** target += factor * source, over a multiple of 8 values. */
@inline export function addScaled(target: usize, source: usize, factor: f32, length: i32): void {
  const f = f32x4.splat(factor);
  for (const end = at(source, length); source < end; source += 32, target += 32) {
    v128.store(target, madd(v128.load(target), f, v128.load(source)));
    v128.store(target, madd(v128.load(target, 16), f, v128.load(source, 16)), 16);
  }
}

export function expand(from: i32, to: i32, _: usize, rows: i32, stride: i32, block: usize, fills: usize, dense: usize): void {
  for (let row = from; row < to; row++) loadRow(block, rows, stride, row, fills, 0, at(dense, row * stride));
}

export function pickGaps(from: i32, to: i32, _: usize, rows: i32, stride: i32, block: usize, dense: usize, fills: usize): void {
  const starts = gapStarts(block), columns = gapColumns(block, rows);
  for (let row = from; row < to; row++) {
    for (let gap = word(starts, row); gap < word(starts, row + 1); gap++) {
      setReal(fills, gap, real(dense, row * stride + word(columns, gap)));
    }
  }
}
