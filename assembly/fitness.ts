// The cuckoo paper's fitness: a correlation term from moments, and a similarity term that is a sum over rows.
import { gapColumns, gapStarts } from "./block";
import { at, lanesSum, madd, real, setReal, vector, word } from "./memory";
import { addGapProducts, folded } from "./moments";

/** reference: the reference rows by column, each row's squared distances to them on its known cells, its similarity there. */
export function rowCosts(
  from: i32, to: i32, _: usize, cuckoos: i32, skip: i32, nestStride: i32, rows: i32, stride: i32, references: i32, pitch: i32,
  block: usize, nests: usize, reference: usize, costs: usize,
): void {
  const starts = gapStarts(block), columns = gapColumns(block, rows);
  const known = at(reference, stride * pitch), similarities = at(known, rows * pitch), one = f32x4.splat(1);
  for (let row = 0; row < rows; row++) {
    const first = word(starts, row), end = word(starts, row + 1), base = at(known, row * pitch);
    for (let cuckoo = from; cuckoo < to; cuckoo++) {
      const nest = at(nests, (skip + cuckoo) * nestStride);
      let total = f32x4.splat(0);
      for (let r = 0; r < pitch; r += 16) {
        let a = vector(base, r), b = vector(base, r + 4), c = vector(base, r + 8), d = vector(base, r + 12);
        for (let gap = first; gap < end; gap++) {
          const fill = v128.load32_splat(at(nest, gap)), values = at(reference, word(columns, gap) * pitch + r);
          let step = f32x4.sub(fill, v128.load(values)); a = madd(a, step, step);
          step = f32x4.sub(fill, v128.load(values, 16)); b = madd(b, step, step);
          step = f32x4.sub(fill, v128.load(values, 32)); c = madd(c, step, step);
          step = f32x4.sub(fill, v128.load(values, 48)); d = madd(d, step, step);
        }
        a = f32x4.add(one, f32x4.sqrt(a)); b = f32x4.add(one, f32x4.sqrt(b));
        c = f32x4.add(one, f32x4.sqrt(c)); d = f32x4.add(one, f32x4.sqrt(d));
        // 1/a + 1/b + 1/c + 1/d over one denominator: division is the slowest step.
        const ab = f32x4.mul(a, b), cd = f32x4.mul(c, d);
        total = f32x4.add(total, f32x4.div(madd(f32x4.mul(f32x4.add(a, b), cd), f32x4.add(c, d), ab), f32x4.mul(ab, cd)));
      }
      setReal(costs, cuckoo * rows + row, abs(lanesSum(total) / <f32>references - real(similarities, row)));
    }
  }
}

export function gapMoments(
  from: i32, to: i32, scratch: usize, cuckoos: i32, skip: i32, nestStride: i32, rows: i32, stride: i32, variables: i32,
  block: usize, nests: usize, columnGaps: usize, moments: usize,
): void {
  for (let cuckoo = from; cuckoo < to; cuckoo++) {
    const out = at(moments, cuckoo * stride * stride);
    memory.fill(out, 0, <usize>(stride * stride) << 2);
    addGapProducts(block, rows, stride, 0, rows, at(nests, (skip + cuckoo) * nestStride), scratch, out);
  }
}

/** baseline: the Gram matrix with zeros in the gaps, then the reference rows' correlations. */
export function fitness(
  from: i32, to: i32, scratch: usize, cuckoos: i32, first: i32, rows: i32, stride: i32, variables: i32,
  correlationWeight: f32, similarityWeight: f32,
  moments: usize, baseline: usize, costs: usize, scores: usize,
): void {
  const last = stride - 1, target = at(baseline, stride * stride), count = real(baseline, last * stride + last);
  const sums = scratch, inverses = at(scratch, stride);
  for (let cuckoo = from; cuckoo < to; cuckoo++) {
    const own = at(moments, cuckoo * stride * stride);
    let correlation: f64 = 0, similarity: f64 = 0;
    for (let i = 0; i < variables; i++) {
      const total = real(baseline, last * stride + i) + real(own, i * stride + last);
      setReal(sums, i, total);
      setReal(inverses, i, 1 / sqrt(max(real(baseline, i * stride + i) + real(own, i * stride + i) - total * total / count, <f32>1e-12)));
      for (let j = 0; j < i; j++) {
        const scatter = real(baseline, i * stride + j) + folded(own, stride, i, j) - total * real(sums, j) / count;
        correlation += abs(scatter * real(inverses, i) * real(inverses, j) - real(target, i * stride + j));
      }
    }
    for (let row = 0; row < rows; row++) similarity += real(costs, cuckoo * rows + row);
    setReal(scores, first + cuckoo, correlationWeight * <f32>correlation + similarityWeight * <f32>similarity);
  }
}
