// Word-indexed access to raw memory. Kernels allocate nothing.

export const FAR: f32 = 1e30;

@inline export function at(base: usize, index: i32): usize { return base + (<usize>index << 2); }
@inline export function double(base: usize, index: i32): usize { return base + (<usize>index << 3); }
@inline export function real(base: usize, index: i32): f32 { return load<f32>(at(base, index)); }
@inline export function word(base: usize, index: i32): i32 { return load<i32>(at(base, index)); }
@inline export function vector(base: usize, index: i32): v128 { return v128.load(at(base, index)); }
@inline export function setReal(base: usize, index: i32, value: f32): void { store<f32>(at(base, index), value); }
@inline export function setWord(base: usize, index: i32, value: i32): void { store<i32>(at(base, index), value); }
@inline export function setVector(base: usize, index: i32, value: v128): void { v128.store(at(base, index), value); }
@inline export function addReal(base: usize, index: i32, value: f32): void { setReal(base, index, real(base, index) + value); }

@inline export function madd(total: v128, a: v128, b: v128): v128 { return f32x4.add(total, f32x4.mul(a, b)); }
@inline export function lanesSum(v: v128): f32 {
  const pairs = f32x4.add(v, v128.shuffle<f32>(v, v, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

@inline export function pieces(length: i32, size: i32): i32 { return (length + size - 1) / size; }
/** Where part `part` of `parts` begins. */
@inline export function cut(length: i32, parts: i32, part: i32): i32 { return min(length, pieces(length, parts) * part); }

export function clear(from: i32, to: i32, _: usize, length: i32, words: usize): void {
  memory.fill(at(words, from), 0, <usize>(to - from) << 2);
}
