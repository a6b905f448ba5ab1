import { at, FAR, real, setReal, setVector, setWord, vector, word } from "./memory";

/** A mean under 1e-5 is the rounding of one that is 0. */
export function maskedMean(from: i32, to: i32, _: usize, length: i32, counts: usize, sums: usize): void {
  for (let i = 4 * from; i < 4 * to; i += 4) {
    const count = vector(counts, i), mean = f32x4.div(f32x4.pmax(vector(sums, i), f32x4.splat(0)), count);
    setVector(sums, i, v128.bitselect(v128.and(mean, f32x4.gt(mean, f32x4.splat(1e-5))), f32x4.splat(FAR), f32x4.gt(count, f32x4.splat(0.5))));
  }
}

export function smallest(
  from: i32, to: i32, _: usize, queries: i32, pitch: i32, candidates: i32, count: i32, masked: i32, offset: i32,
  values: usize, targets: usize, penalties: usize, indices: usize, found: usize,
): void {
  for (let query = from; query < to; query++) {
    const row = at(values, (masked ? word(targets, 2 * query) : query) * pitch);
    const penalty = masked ? at(penalties, word(targets, 2 * query + 1) * pitch) : 0;
    const best = at(found, query * count), where = at(indices, (offset + query) * count);
    for (let k = 0; k < count; k++) {
      setReal(best, k, FAR);
      setWord(where, k, 0);
    }
    let worst = f32x4.splat(FAR);
    for (let group = 0; group < candidates; group += 4) {
      const four = masked ? f32x4.add(vector(row, group), vector(penalty, group)) : vector(row, group);
      if (!v128.any_true(f32x4.lt(four, worst))) continue;
      for (let candidate = group; candidate < min(candidates, group + 4); candidate++) {
        const value = real(row, candidate) + (masked ? real(penalty, candidate) : 0);
        let k = count - 1;
        if (!(value < real(best, k))) continue;
        for (; k > 0 && value < real(best, k - 1); k--) {
          setReal(best, k, real(best, k - 1));
          setWord(where, k, word(where, k - 1));
        }
        setReal(best, k, value);
        setWord(where, k, candidate);
      }
      worst = v128.load32_splat(at(best, count - 1));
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
