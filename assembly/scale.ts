// From a table's numbers, f32 or f64, to the standardised matrix. It is done in f64, so the GPU has no such kernels.
import { at, double, pieces, setReal, setVector, setWord, vector, word } from "./memory";

/** Rows and columns that are summarised at a time. They stay in the first-level cache. */
const BAND = 16, STRIPE = 128;
const GAP = 0x7fc00000;

/** Columns first..last of a row, as f64. `shifts`, unless it is 0, is a number for each column that takes the log. */
@inline function gather(source: usize, start: i32, isDouble: i32, offsets: usize, shifts: usize, first: i32, last: i32, out: usize): void {
  for (let j = first; j < last; j += 4) {
    const offset = word(offsets, j), target = double(out, j - first);
    if (!i32x4.all_true(i32x4.eq(vector(offsets, j), i32x4.add(i32x4.splat(offset), i32x4(0, 1, 2, 3))))) {
      for (let k = 0; k < 4; k++) {
        const cell = start + word(offsets, j + k);
        store<f64>(double(target, k), isDouble ? load<f64>(double(source, cell)) : <f64>load<f32>(at(source, cell)));
      }
    } else if (isDouble) {
      v128.store(target, v128.load(double(source, start + offset)));
      v128.store(target, v128.load(double(source, start + offset), 16), 16);
    } else {
      v128.store(target, f64x2.promote_low_f32x4(v128.load64_zero(at(source, start + offset))));
      v128.store(target, f64x2.promote_low_f32x4(v128.load64_zero(at(source, start + offset), 8)), 16);
    }
  }
  if (shifts) takeLogs(out, double(shifts, first), last - first);
}

function takeLogs(values: usize, shifts: usize, count: i32): void {
  for (let j = 0; j < count; j++) {
    const shift = load<f64>(double(shifts, j));
    if (!isNaN(shift)) store<f64>(double(values, j), Math.log(max(load<f64>(double(values, j)) + shift, 0)));
  }
}

/** Sums are about the first known value, which keeps the digits of a column far from 0. */
function addBand(band: usize, rows: i32, totals: usize, step: usize): void {
  let count = v128.load(totals), sum = v128.load(totals + step), squares = v128.load(totals + 2 * step);
  let least = v128.load(totals + 3 * step), most = v128.load(totals + 4 * step), origin = v128.load(totals + 5 * step);
  const end = double(band, rows * STRIPE), one = f64x2.splat(1), unseen = f64x2.eq(count, f64x2.splat(0));
  if (v128.any_true(unseen)) {
    for (let cell = end; cell > band; ) {
      const value = v128.load(cell -= 8 * STRIPE);
      origin = v128.bitselect(value, origin, v128.and(unseen, f64x2.eq(value, value)));
    }
    least = v128.bitselect(origin, least, unseen);
    most = v128.bitselect(origin, most, unseen);
  }
  for (let cell = band; cell < end; cell += 8 * STRIPE) {
    const value = v128.load(cell), known = f64x2.eq(value, value), apart = v128.and(known, f64x2.sub(value, origin));
    count = f64x2.add(count, v128.and(known, one));
    sum = f64x2.add(sum, apart);
    squares = f64x2.add(squares, f64x2.mul(apart, apart));
    least = f64x2.pmin(least, value);
    most = f64x2.pmax(most, value);
  }
  v128.store(totals, count); v128.store(totals + step, sum); v128.store(totals + 2 * step, squares);
  v128.store(totals + 3 * step, least); v128.store(totals + 4 * step, most); v128.store(totals + 5 * step, origin);
}

/** Bands of rows go to the parts in turn, counted from the table's top, so no sum depends on where a window ends. */
export function summarise(
  from: i32, to: i32, band: usize, rows: i32, firstRow: i32, pitch: i32, isDouble: i32, width: i32, parts: i32,
  source: usize, offsets: usize, shifts: usize, totals: usize,
): void {
  const stripes = pieces(width, STRIPE), step = <usize>width << 3;
  for (let item = from; item < to; item++) {
    const part = item / stripes, first = (item % stripes) * STRIPE, last = min(width, first + STRIPE);
    for (let top = part * BAND - firstRow % (parts * BAND); top < rows; top += parts * BAND) {
      const begin = max(top, 0), count = min(top + BAND, rows) - begin;
      if (count <= 0) continue;
      for (let i = 0; i < count; i++) gather(source, (begin + i) * pitch, isDouble, offsets, shifts, first, last, double(band, i * STRIPE));
      for (let j = first; j < last; j += 2) addBand(double(band, j - first), count, double(totals, 6 * part * width + j), step);
    }
  }
}

/** A value with no logarithm counts as a very low one, and one far outside what its scale was made for is reined in. */
@inline function scaled(row: usize, centres: usize, inverses: usize, j: i32): v128 {
  const value = v128.load(double(row, j));
  const z = f64x2.mul(f64x2.sub(value, v128.load(double(centres, j))), v128.load(double(inverses, j)));
  return f32x4.demote_f64x2_zero(v128.bitselect(f64x2.splat(-6), z, f64x2.eq(value, f64x2.splat(-Infinity))));
}

export function standardise(
  from: i32, to: i32, row: usize, rows: i32, firstRow: i32, pitch: i32, isDouble: i32, width: i32, stride: i32,
  source: usize, offsets: usize, shifts: usize, centres: usize, inverses: usize, cells: usize,
): void {
  const high = f32x4.splat(1e4), low = f32x4.neg(high);
  for (let i = from; i < to; i++) {
    gather(source, i * pitch, isDouble, offsets, shifts, 0, width, row);
    const out = at(cells, (firstRow + i) * stride);
    for (let j = 0; j < width; j += 4) {
      const z = v128.shuffle<f64>(scaled(row, centres, inverses, j), scaled(row, centres, inverses, j + 2), 0, 2);
      setVector(out, j, f32x4.pmin(f32x4.pmax(z, low), high));
    }
  }
}

export function countGaps(from: i32, to: i32, _: usize, rows: i32, stride: i32, variables: i32, cells: usize, starts: usize): void {
  for (let row = from; row < to; row++) {
    const own = at(cells, row * stride);
    for (let j = variables; j < stride; j++) setReal(own, j, j == stride - 1 ? 1 : 0);
    let counts = i32x4.splat(0);
    for (let j = 0; j < stride; j += 4) counts = i32x4.sub(counts, f32x4.ne(vector(own, j), vector(own, j)));
    counts = i32x4.add(counts, v128.shuffle<i32>(counts, counts, 2, 3, 0, 1));
    setWord(starts, row + 1, i32x4.extract_lane(counts, 0) + i32x4.extract_lane(counts, 1));
  }
}

export function listGaps(from: i32, to: i32, _: usize, rows: i32, stride: i32, cells: usize, starts: usize, columns: usize): void {
  for (let row = from; row < to; row++) {
    const own = at(cells, row * stride), list = at(columns, word(starts, row));
    // A bit for each cell: gaps fall at random, and a branch for each would be mispredicted.
    for (let first = 0, count = 0; first < stride; first += 64) {
      let bits: u64 = 0;
      for (let j = first; j < min(stride, first + 64); j += 8) {
        const left = vector(own, j), right = vector(own, j + 4);
        bits |= <u64>i16x8.bitmask(i16x8.narrow_i32x4_s(f32x4.ne(left, left), f32x4.ne(right, right))) << <u64>(j - first);
      }
      for (; bits; bits &= bits - 1) {
        const column = first + <i32>ctz(bits);
        setWord(list, count, column);
        setWord(own, column, GAP | count++);
      }
    }
  }
}
