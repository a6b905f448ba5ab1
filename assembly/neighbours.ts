import { at, FAR, real, setReal, setVector, setWord, vector, word } from "./memory";

/** A mean under 1e-5 is the rounding of one that is 0. */
export function maskedMean(from: i32, to: i32, _: usize, length: i32, counts: usize, sums: usize): void {
  for (let i = 4 * from; i < 4 * to; i += 4) {
    const count = vector(counts, i), mean = f32x4.div(f32x4.pmax(vector(sums, i), f32x4.splat(0)), count);
    setVector(sums, i, v128.bitselect(v128.and(mean, f32x4.gt(mean, f32x4.splat(1e-5))), f32x4.splat(FAR), f32x4.gt(count, f32x4.splat(0.5))));
  }
}

@inline function fourOf(row: usize, penalty: usize, first: i32): v128 {
  return penalty ? f32x4.add(vector(row, first), vector(penalty, first)) : vector(row, first);
}

/** The `rank`th smallest value, from 0. The values are shuffled. */
function quickselect(values: usize, length: i32, rank: i32): f32 {
  let pivot: f32 = 0;
  for (let low = 0, high = length; low <= rank; ) {
    pivot = real(values, (low + high) >> 1);
    let less = low;
    for (let i = low; i < high; i++) {
      const value = real(values, i);
      setReal(values, i, real(values, less));
      setReal(values, less, value);
      less += <i32>(value < pivot);
    }
    if (rank < less) { high = less; continue; }
    for (let i = (low = less); i < high; i++) {
      const value = real(values, i);
      setReal(values, i, real(values, low));
      setReal(values, low, value);
      low += <i32>!(value > pivot);
    }
  }
  return pivot;
}

/**
 * A value that `count` candidates reach: the `count`th least of the minima of twice as many groups.
 * Few others do, so the insertions that follow, whose branches cannot be predicted, are few.
 */
function boundOf(row: usize, penalty: usize, candidates: i32, count: i32, minima: usize): f32 {
  const groups = (2 * count + 15) & ~15;
  if (candidates < 2 * groups) return FAR;
  const end = candidates - candidates % groups;
  for (let lane = 0; lane < groups; lane += 16) {
    let a = f32x4.splat(FAR), b = a, c = a, d = a;
    for (let first = lane; first < end; first += groups) {
      a = f32x4.pmin(a, fourOf(row, penalty, first));
      b = f32x4.pmin(b, fourOf(row, penalty, first + 4));
      c = f32x4.pmin(c, fourOf(row, penalty, first + 8));
      d = f32x4.pmin(d, fourOf(row, penalty, first + 12));
    }
    setVector(minima, lane, a); setVector(minima, lane + 4, b); setVector(minima, lane + 8, c); setVector(minima, lane + 12, d);
  }
  return quickselect(minima, groups, count - 1);
}

export function smallest(
  from: i32, to: i32, scratch: usize, queries: i32, pitch: i32, candidates: i32, count: i32, masked: i32, offset: i32,
  values: usize, targets: usize, penalties: usize, indices: usize, found: usize,
): void {
  for (let query = from; query < to; query++) {
    const row = at(values, (masked ? word(targets, 2 * query) : query) * pitch);
    const penalty = masked ? at(penalties, word(targets, 2 * query + 1) * pitch) : 0;
    const best = at(found, query * count), where = at(indices, (offset + query) * count);
    const bound = f32x4.splat(boundOf(row, penalty, candidates, count, scratch));
    let taken = 0;
    for (let group = 0; group < candidates; group += 8) {
      const near = i16x8.narrow_i32x4_s(f32x4.le(fourOf(row, penalty, group), bound), f32x4.le(fourOf(row, penalty, group + 4), bound));
      for (let bits = i16x8.bitmask(near); bits; bits &= bits - 1) {
        const candidate = group + ctz(bits), value = real(row, candidate) + (masked ? real(penalty, candidate) : 0);
        if (candidate >= candidates || !(value < (taken < count ? FAR : real(best, count - 1)))) continue;
        let k = (taken = min(taken + 1, count)) - 1;
        for (; k > 0 && value < real(best, k - 1); k--) {
          setReal(best, k, real(best, k - 1));
          setWord(where, k, word(where, k - 1));
        }
        setReal(best, k, value);
        setWord(where, k, candidate);
      }
    }
    for (; taken < count; taken++) {
      setReal(best, taken, FAR);
      setWord(where, taken, 0);
    }
  }
}

export function indicator(from: i32, to: i32, _: usize, rows: i32, pitch: i32, offset: i32, labels: usize, dense: usize): void {
  memory.fill(at(dense, from * pitch), 0, <usize>((to - from) * pitch) << 2);
  for (let row = from; row < to; row++) setReal(dense, row * pitch + word(labels, offset + row), 1);
}

export function centroids(
  from: i32, to: i32, _: usize, stride: i32, variables: i32, clusters: i32, pitch: i32, leastSize: f32, sums: usize, ranking: usize,
): void {
  for (let cluster = from; cluster < to; cluster++) {
    const size = real(sums, cluster * stride + stride - 1);
    let norm: f32 = 0;
    for (let j = 0; j < variables; j++) {
      const mean: f32 = size < leastSize ? 0 : real(sums, cluster * stride + j) / size;
      setReal(ranking, j * pitch + cluster, -2 * mean);
      norm += mean * mean;
    }
    setReal(ranking, (stride - 1) * pitch + cluster, size < leastSize ? 1e20 : norm);
  }
}
