// lls: a row's known cells as a least-squares mix of its neighbours; the shortest mix, if many fit. It needs f64.
import { gapColumns, gapStarts, loadRow } from "./block";
import { at, double, real, setReal, setWord, word } from "./memory";

@inline function value(base: usize, index: i32): f64 { return load<f64>(double(base, index)); }
@inline function setValue(base: usize, index: i32, x: f64): void { store<f64>(double(base, index), x); }

function dot(a: usize, b: usize, length: i32): f64 {
  let low = f64x2.splat(0), high = low, j = 0;
  for (; j + 4 <= length; j += 4) {
    low = f64x2.add(low, f64x2.mul(v128.load(double(a, j)), v128.load(double(b, j))));
    high = f64x2.add(high, f64x2.mul(v128.load(double(a, j), 16), v128.load(double(b, j), 16)));
  }
  low = f64x2.add(low, high);
  let total = f64x2.extract_lane(low, 0) + f64x2.extract_lane(low, 1);
  for (; j < length; j++) total += value(a, j) * value(b, j);
  return total;
}

/** Solves (vectors x vectors') x = side in place. A tiny ridge keeps a singular system solvable. */
function solveGram(vectors: usize, count: i32, length: i32, side: usize, factor: usize): void {
  for (let i = 0; i < count; i++) {
    const own = double(factor, i * count);
    for (let j = 0; j <= i; j++) {
      const entry = dot(double(vectors, i * length), double(vectors, j * length), length);
      const left = entry - dot(own, double(factor, j * count), j), square = max(left, 0) + 1e-9 * entry;
      setValue(own, j, j < i ? left / value(factor, j * (count + 1)) : square > 0 ? sqrt(square) : 1);
    }
    setValue(side, i, (value(side, i) - dot(own, side, i)) / value(own, i));
  }
  for (let i = count - 1; i >= 0; i--) {
    const x = value(side, i) / value(factor, i * (count + 1));
    setValue(side, i, x);
    for (let k = 0; k < i; k++) setValue(side, k, value(side, k) - x * value(factor, i * count + k));
  }
}

/** `units`: each variable's offset, then each one's gain, to the unit that `donors` are in. */
export function regress(
  from: i32, to: i32, scratch: usize, rows: i32, stride: i32, variables: i32, count: i32,
  block: usize, nearest: usize, donors: usize, units: usize, fills: usize,
): void {
  const starts = gapStarts(block), columns = gapColumns(block, rows), gains = double(units, variables);
  const x = scratch, places = at(x, stride), target = at(places, stride), mix = double(target, stride);
  const seen = double(mix, count), factor = double(seen, count * variables);
  for (let row = from; row < to; row++) {
    const first = word(starts, row), end = word(starts, row + 1), own = at(nearest, row * count);
    if (first == end || end - first == variables) continue;
    loadRow(block, rows, stride, row, 0, 0, x);
    let known = 0;
    for (let j = 0, gap = first; j < variables; j++) {
      if (gap < end && word(columns, gap) == j) { gap++; continue; }
      setValue(target, known, value(units, j) + value(gains, j) * real(x, j));
      setWord(places, known++, j);
    }
    // The system is on the smaller side: the known cells, or the neighbours.
    const dual = count > known, down = dual ? 1 : known, across = dual ? count : 1;
    for (let k = 0; k < count; k++) {
      const donor = double(donors, word(own, k) * variables);
      for (let a = 0; a < known; a++) setValue(seen, k * down + a * across, value(donor, word(places, a)));
      setValue(mix, k, dual ? 0 : dot(double(seen, k * known), target, known));
    }
    if (dual) solveGram(seen, known, count, target, factor);
    else solveGram(seen, count, known, mix, factor);
    for (let a = 0; dual && a < known; a++) {
      for (let k = 0; k < count; k++) setValue(mix, k, value(mix, k) + value(target, a) * value(seen, a * count + k));
    }
    for (let gap = first; gap < end; gap++) {
      const j = word(columns, gap);
      let fill: f64 = 0;
      for (let k = 0; k < count; k++) fill += value(mix, k) * value(donors, word(own, k) * variables + j);
      setReal(fills, gap, <f32>((fill - value(units, j)) / value(gains, j)));
    }
  }
}
