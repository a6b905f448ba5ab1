// Cuckoo search's steps. A nest is one value for every gap; gapInfo is each gap's row and lowest value.
import { gapStarts } from "./block";
import { at, FAR, real, setReal, setWord, word } from "./memory";
import { randomBits, uniform } from "./random";

@inline function bounded(value: f32, gapInfo: usize, gap: i32): f32 {
  const low = real(gapInfo, 2 * gap + 1);
  return value < low ? low : value > low + 1 ? low + 1 : value;
}

export function lay(
  from: i32, to: i32, _: usize,
  rows: i32, first: i32, sourceRows: i32, sourceFirst: i32, stride: i32, gaps: i32, seed: i32, terms: i32, octaves: i32,
  source: usize, parents: usize, radii: usize, gapInfo: usize, nests: usize,
): void {
  for (let row = from; row < to; row++) {
    const parent = word(parents, first + row) - sourceFirst;
    if (parent < 0 || parent >= sourceRows) continue;
    const origin = at(source, parent * stride), nest = at(nests, row * stride), stream = randomBits(seed, first + row);
    setReal(nest, stride - 1, 1);
    if (!terms) {
      memory.copy(nest, origin, <usize>gaps << 2);
      continue;
    }
    for (let gap = 0; gap < gaps; gap++) {
      let noise: f32 = 0;
      for (let term = 0; term < terms; term++) noise += 2 * uniform(stream, gap * terms + term) - 1;
      const halvings = ((randomBits(~stream, word(gapInfo, 2 * gap)) >> 16) * octaves) >> 16;
      const radius = real(radii, first + row) / <f32><i32>(1 << halvings);
      setReal(nest, gap, bounded(real(origin, gap) + radius * noise, gapInfo, gap));
    }
  }
}

export function fly(
  from: i32, to: i32, _: usize, rows: i32, first: i32, stride: i32, gaps: i32, seed: i32, whole: i32, motion: f32,
  goal: usize, gapInfo: usize, nests: usize,
): void {
  for (let row = from; row < to; row++) {
    const nest = at(nests, row * stride), stream = randomBits(seed, first + row), cuckoo = first + row;
    const reach: f32 = 1 / <f32>(1 << ((cuckoo >> 1) & 7));
    for (let gap = 0; gap < gaps; gap++) {
      let part = reach;
      if (!whole) part = uniform(stream, gap);
      else if (cuckoo & 1) part = uniform(stream, word(gapInfo, 2 * gap)) < 0.5 * reach ? 1 : 0;
      setReal(nest, gap, bounded(real(nest, gap) + motion * part * (real(goal, gap) - real(nest, gap)), gapInfo, gap));
    }
  }
}

export function trade(
  from: i32, to: i32, _: usize, cuckoos: i32, skip: i32, nestStride: i32, rows: i32, stride: i32,
  block: usize, nests: usize, costs: usize, slopes: usize, record: usize, goal: usize,
): void {
  const starts = gapStarts(block);
  for (let row = from; row < to; row++) {
    const first = word(starts, row), end = word(starts, row + 1);
    for (let cuckoo = 0; cuckoo < cuckoos; cuckoo++) {
      const nest = at(nests, (skip + cuckoo) * nestStride);
      let tilt: f32 = 0;
      for (let gap = first; gap < end; gap++) tilt += real(slopes, gap) * real(nest, gap);
      const cost = real(costs, cuckoo * rows + row) + tilt;
      if (!(cost < real(record, row))) continue;
      setReal(record, row, cost);
      for (let gap = first; gap < end; gap++) setReal(goal, gap, real(nest, gap));
    }
  }
}

export function sortStep(from: i32, to: i32, _: usize, length: i32, size: i32, span: i32, step: i32, scores: usize, order: usize): void {
  for (let i = from; i < to; i++) {
    if (!span) setWord(order, i, i);
    if (!span || i & step) continue;
    const a = word(order, i), b = word(order, i + step);
    const scoreA = a < length ? real(scores, a) : FAR, scoreB = b < length ? real(scores, b) : FAR;
    if ((scoreA > scoreB || (scoreA == scoreB && a > b)) == !(i & span)) {
      setWord(order, i, b);
      setWord(order, i + step, a);
    }
  }
}
