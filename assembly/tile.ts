// The matrix product's inner tile, and the general product on top of it.
import { at, cut, madd, pieces, real, setReal, setVector, vector } from "./memory";

/** Rows packed at a time: two strips of this depth stay in the first-level cache. */
export const DEPTH = 128;
export const STRIPE = 256;
export const BAND = 32;

/**
 * out[4 x 8] += sum over the depth of left[4] x right[8]. Steps are in bytes.
 * Eight accumulators are the most that x86-64's registers hold beside the operands.
 */
@inline export function tile(left: usize, leftStep: usize, right: usize, rightStep: usize, depth: i32, out: usize, outStep: usize): void {
  let a0 = f32x4.splat(0), a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0;
  const end = left + leftStep * depth;
  do {
    const r0 = v128.load(right), r1 = v128.load(right, 16);
    let l = v128.load32_splat(left);
    a0 = madd(a0, l, r0); a1 = madd(a1, l, r1);
    l = v128.load32_splat(left, 4);
    b0 = madd(b0, l, r0); b1 = madd(b1, l, r1);
    l = v128.load32_splat(left, 8);
    c0 = madd(c0, l, r0); c1 = madd(c1, l, r1);
    l = v128.load32_splat(left, 12);
    d0 = madd(d0, l, r0); d1 = madd(d1, l, r1);
    left += leftStep;
    right += rightStep;
  } while (left != end);
  addEight(out, a0, a1);
  addEight(out + outStep, b0, b1);
  addEight(out + 2 * outStep, c0, c1);
  addEight(out + 3 * outStep, d0, d1);
}

@inline function addEight(out: usize, low: v128, high: v128): void {
  v128.store(out, f32x4.add(v128.load(out), low));
  v128.store(out, f32x4.add(v128.load(out, 16), high), 16);
}

/** Adds rows first..last of the lower triangle of packed' x packed, which lies in strips of 8 columns. */
export function addLowerProduct(left: usize, right: usize, stripDepth: i32, depth: i32, first: i32, last: i32, out: usize, stride: i32): void {
  for (let i = first; i < last; i += 4) {
    const leftStrip = at(left, (i & ~7) * stripDepth + (i & 4));
    for (let j = 0; j <= i; j += 8) {
      tile(leftStrip, 32, at(right, j * stripDepth), 32, depth, at(out, i * stride + j), <usize>stride << 2);
    }
  }
}

export function multiply(
  from: i32, to: i32, scratch: usize,
  rows: i32, columns: i32, depth: i32, rowStep: i32, depthStep: i32, splits: i32, accumulate: i32,
  left: usize, right: usize, product: usize,
): void {
  const bands = pieces(rows, 2 * BAND);
  const strip = scratch, band = at(strip, 8 * DEPTH), edge = at(band, 2 * BAND * DEPTH);
  for (let item = from; item < to; item++) {
    const split = item / bands, first = (item % bands) * 2 * BAND, height = min(2 * BAND, rows - first);
    const out = at(product, (split * rows + first) * columns);
    if (!accumulate) memory.fill(out, 0, <usize>(height * columns) << 2);
    for (let start = cut(depth, splits, split), end = cut(depth, splits, split + 1); start < end; start += DEPTH) {
      const count = min(DEPTH, end - start);
      for (let i = 0; i < height; i++) {
        const source = at(left, (first + i) * rowStep + start * depthStep), target = at(band, (i & ~3) * DEPTH + (i & 3));
        for (let k = 0; k < count; k++) setReal(target, 4 * k, real(source, k * depthStep));
      }
      for (let j = 0; j < columns; j += 8) {
        for (let k = 0; k < count; k++) {
          setVector(strip, 8 * k, vector(right, (start + k) * columns + j));
          setVector(strip, 8 * k + 4, vector(right, (start + k) * columns + j + 4));
        }
        let i = 0;
        for (; i + 4 <= height; i += 4) tile(at(band, i * DEPTH), 16, strip, 32, count, at(out, i * columns + j), <usize>columns << 2);
        if (i == height) continue;
        memory.fill(edge, 0, 128);
        tile(at(band, i * DEPTH), 16, strip, 32, count, edge, 32);
        for (let r = i; r < height; r++) addEight(at(out, r * columns + j), vector(edge, 8 * (r - i)), vector(edge, 8 * (r - i) + 4));
      }
    }
  }
}
