// Extremely randomised trees. None is stored: the rows to predict go down a tree as it grows.
import { addReal, at, real, setReal, setVector, setWord, vector, word } from "./memory";
import { randomBits } from "./random";

/** A node whose random cuts all fail is tried this often before it becomes a leaf. */
const TRIES = 3;
/** Of 2^16, the chance that an input is a candidate at a node. */
const OFFERED = 39322;

@inline function below(bits: u32, count: i32): i32 { return <i32>((<u64>bits * <u64>count) >> 32); }

@inline function gainsOf(count: v128, sum: v128, size: f32, leaf: f32, bits: u32, j: i32): v128 {
  const rest = f32x4.sub(f32x4.splat(size), count);
  const lots = i32x4.mul(i32x4.splat(randomBits(bits, j)), i32x4(0x1e3779b9, 0x7feb352d, 0x046ca68b, 0x2c1b3c6d));
  const offered = i32x4.lt_s(i32x4.shr_u(lots, 16), i32x4.splat(OFFERED));
  const fair = v128.and(offered, f32x4.ge(f32x4.pmin(count, rest), f32x4.splat(leaf)));
  return v128.and(fair, f32x4.div(f32x4.mul(sum, sum), f32x4.mul(count, rest)));
}

/** Cuts every input between the values of rows `a` and `b`, all in one pass, and returns the best or -1. `ys` are centred. */
function bestInput(inputs: usize, width: i32, order: usize, size: i32, ys: usize, leaf: i32, a: usize, b: usize, bits: u32, cuts: usize): i32 {
  const gains = at(cuts, width), share = <f32>(bits >> 8) / <f32>16777216;
  // Drawn a little toward the mean, a cut parts the two values of an indicator even if both rows have the same.
  const ofA = f32x4.splat(<f32>0.999 * share), ofB = f32x4.splat(<f32>0.999 * (<f32>1 - share));
  for (let j = 0; j < width; j += 8) {
    const low = f32x4.add(f32x4.mul(ofA, vector(a, j)), f32x4.mul(ofB, vector(b, j)));
    const high = f32x4.add(f32x4.mul(ofA, vector(a, j + 4)), f32x4.mul(ofB, vector(b, j + 4)));
    let lowCount = i32x4.splat(0), highCount = lowCount, lowSum = lowCount, highSum = lowCount;
    const first = at(inputs, j);
    for (let i = 0; i < size; i++) {
      const row = at(first, word(order, i) * width), y = v128.load32_splat(at(ys, i));
      const lowLeft = f32x4.le(v128.load(row), low), highLeft = f32x4.le(v128.load(row, 16), high);
      lowCount = i32x4.sub(lowCount, lowLeft);
      highCount = i32x4.sub(highCount, highLeft);
      lowSum = f32x4.add(lowSum, v128.and(lowLeft, y));
      highSum = f32x4.add(highSum, v128.and(highLeft, y));
    }
    setVector(cuts, j, low);
    setVector(cuts, j + 4, high);
    setVector(gains, j, gainsOf(f32x4.convert_i32x4_s(lowCount), lowSum, <f32>size, <f32>leaf, bits, j));
    setVector(gains, j + 4, gainsOf(f32x4.convert_i32x4_s(highCount), highSum, <f32>size, <f32>leaf, bits, j + 4));
  }
  // Gains are not negative, so they sort as integers, and their last bits can carry the input's number.
  let best = i32x4.splat(0), numbers = i32x4(0, 1, 2, 3);
  for (let j = 0; j < width; j += 4, numbers = i32x4.add(numbers, i32x4.splat(4)))
    best = i32x4.max_s(best, v128.or(v128.andnot(vector(gains, j), i32x4.splat(1023)), numbers));
  best = i32x4.max_s(best, v128.shuffle<i32>(best, best, 2, 3, 0, 1));
  const top = max(i32x4.extract_lane(best, 0), i32x4.extract_lane(best, 1));
  return top > 1023 ? top & 1023 : -1;
}

/** Puts the rows at or under `cut` first, without a branch, and returns where the others begin. */
@inline function part(input: usize, width: i32, cut: f32, order: usize, begin: i32, end: i32): i32 {
  let middle = begin;
  for (let i = begin; i < end; i++) {
    const row = word(order, i);
    setWord(order, i, word(order, middle));
    setWord(order, middle, row);
    middle += <i32>(real(input, row * width) <= cut);
  }
  return middle;
}

/** Writes one output of a node's rows to `ys`, centred; false if it is constant. Of several, it is the largest of row `sign`. */
@inline function gatherOutput(targets: usize, outputs: i32, sign: i32, order: usize, size: i32, ys: usize): bool {
  let output = 0;
  for (let k = 1; k < outputs; k++) if (real(targets, sign * outputs + k) > real(targets, sign * outputs + output)) output = k;
  const own = at(targets, output), origin = real(own, sign * outputs);
  let total: f32 = 0, apart: f32 = 0;
  for (let i = 0; i < size; i++) {
    const y = real(own, word(order, i) * outputs) - origin;
    setReal(ys, i, y);
    total += y;
    apart += abs(y);
  }
  const mean = f32x4.splat(total / <f32>size);
  for (let i = 0; i < size; i += 4) setVector(ys, i, f32x4.sub(vector(ys, i), mean));
  return apart > 0;
}

export function forest(
  from: i32, to: i32, scratch: usize,
  known: i32, rows: i32, width: i32, outputs: i32, kinds: i32, groups: i32, trees: i32, bag: i32, leaf: i32, seed: u32,
  inputs: usize, allTargets: usize, allTotals: usize, allDonors: usize,
): void {
  const cuts = scratch, means = at(cuts, 2 * width), order = at(means, outputs), ys = at(order, rows), stack = at(ys, bag + 4);
  for (let group = from; group < to; group++) {
    const targets = at(allTargets, (group % kinds) * known * outputs);
    const totals = at(allTotals, group * rows * (outputs + 1)), donors = at(allDonors, group * rows);
    const stream = randomBits(seed, group);
    let counter = 0;
    for (let tree = 0; tree < trees; tree++) {
      for (let i = 0; i < rows; i++) setWord(order, i, i);
      for (let i = 0; i < bag; i++) {
        const other = i + below(randomBits(stream, counter++), known - i), row = word(order, other);
        setWord(order, other, word(order, i));
        setWord(order, i, row);
      }
      // A node is a range of the bag and a range of the other rows.
      setVector(stack, 0, i32x4(0, bag, bag, rows));
      for (let depth = 1; depth > 0; ) {
        const node = at(stack, 4 * --depth);
        const begin = word(node, 0), end = word(node, 1), first = word(node, 2), last = word(node, 3);
        if (first == last) continue;
        const size = end - begin, own = at(order, begin);
        let input = -1;
        for (let attempt = 0; attempt < TRIES && input < 0 && size >= 2 * leaf; attempt++) {
          const bits = randomBits(stream, counter++), place = below(bits, size);
          const a = word(own, place), b = word(own, (place + 1 + below(bits << 16, size - 1)) % size);
          if (!gatherOutput(targets, outputs, a, own, size, ys)) break;
          input = bestInput(inputs, width, own, size, ys, leaf, at(inputs, a * width), at(inputs, b * width), randomBits(bits, 1), cuts);
        }
        if (input >= 0) {
          const middle = part(at(inputs, input), width, real(cuts, input), order, begin, end);
          const between = part(at(inputs, input), width, real(cuts, input), order, first, last);
          setVector(node, 0, i32x4(begin, middle, first, between));
          setVector(node, 4, i32x4(middle, end, between, last));
          depth += 2;
          continue;
        }
        for (let k = 0; k < outputs; k++) {
          let total: f32 = 0;
          for (let i = 0; i < size; i++) total += real(targets, word(own, i) * outputs + k);
          setReal(means, k, total / <f32>size);
        }
        for (let i = first; i < last; i++) {
          const row = word(order, i), total = at(totals, row * (outputs + 1));
          for (let k = 0; k < outputs; k++) addReal(total, k, real(means, k));
          addReal(total, outputs, 1);
          if (tree == 0) setWord(donors, row, word(own, below(randomBits(stream, counter++), size)));
        }
      }
    }
  }
}
