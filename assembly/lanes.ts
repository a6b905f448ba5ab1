// Four small symmetric systems at once, one in each SIMD lane. An entry is a vector, and rows lie `pitch` words apart.
// The size is even: two rows or columns are made in one pass, which halves the loads.
import { at, madd, real, setReal, setVector, vector } from "./memory";

/** Dot products of the two rows from `x` with the four from `rows`, over entries first..last. They go to two rows of `out`. */
@inline function laneDots(x: usize, rows: usize, pitch: i32, first: i32, last: i32, out: usize, outPitch: i32): void {
  let a = f32x4.splat(0), b = a, c = a, d = a, e = a, f = a, g = a, h = a;
  const y = at(x, pitch), second = at(rows, pitch), third = at(second, pitch), fourth = at(third, pitch);
  for (let offset = <usize>first << 4, end = <usize>last << 4; offset < end; offset += 16) {
    const u = v128.load(x + offset), v = v128.load(y + offset);
    let other = v128.load(rows + offset);
    a = madd(a, u, other); e = madd(e, v, other);
    other = v128.load(second + offset);
    b = madd(b, u, other); f = madd(f, v, other);
    other = v128.load(third + offset);
    c = madd(c, u, other); g = madd(g, v, other);
    other = v128.load(fourth + offset);
    d = madd(d, u, other); h = madd(h, v, other);
  }
  v128.store(out, a); v128.store(out, b, 16); v128.store(out, c, 32); v128.store(out, d, 48);
  out = at(out, outPitch);
  v128.store(out, e); v128.store(out, f, 16); v128.store(out, g, 32); v128.store(out, h, 48);
}

@inline function pivotOf(diagonal: v128, explained: v128): v128 {
  return f32x4.pmax(f32x4.sub(diagonal, explained), f32x4.mul(diagonal, f32x4.splat(1e-6)));
}

@inline function inverseRoot(x: v128): v128 { return f32x4.div(f32x4.splat(1), f32x4.sqrt(x)); }

/** Cholesky in place, with the diagonal inverted; row `size`, the right side, is solved forward. */
export function factorise(system: usize, pitch: i32, size: i32, temporary: usize): void {
  for (let j = 0; j < size; j += 2) {
    const own = at(system, j * pitch), corner = at(own, 4 * j);
    let left = f32x4.splat(0), right = left, link = left;
    for (let i = j; i <= size; i += 4) {
      laneDots(own, at(system, i * pitch), pitch, 0, j, temporary, 16);
      if (i == j) {
        setVector(corner, 0, left = inverseRoot(pivotOf(vector(corner, 0), vector(temporary, 0))));
        setVector(corner, pitch, link = f32x4.mul(f32x4.sub(vector(corner, pitch), vector(temporary, 4)), left));
        setVector(corner, pitch + 4, right = inverseRoot(pivotOf(vector(corner, pitch + 4), madd(vector(temporary, 20), link, link))));
      }
      for (let r = i == j ? 2 : 0; r < min(4, size + 1 - i); r++) {
        const entry = at(system, (i + r) * pitch + 4 * j);
        const value = f32x4.mul(f32x4.sub(vector(entry, 0), vector(temporary, 4 * r)), left);
        setVector(entry, 0, value);
        setVector(entry, 4, f32x4.mul(f32x4.sub(vector(entry, 4), madd(vector(temporary, 16 + 4 * r), value, link)), right));
      }
    }
  }
}

/** Of the systems that were factorised. The product's exponent is kept apart, so it never overflows. */
export function logDeterminants(system: usize, pitch: i32, size: i32, temporary: usize): v128 {
  let mantissa = f32x4.splat(1), exponent = i32x4.splat(0);
  for (let j = 0; j < size; j++) {
    mantissa = f32x4.mul(mantissa, vector(system, j * (pitch + 4)));
    exponent = i32x4.add(exponent, i32x4.sub(i32x4.shr_u(mantissa, 23), i32x4.splat(127)));
    mantissa = v128.or(v128.and(mantissa, i32x4.splat(0x7fffff)), f32x4.splat(1));
  }
  v128.store(temporary, mantissa);
  for (let lane = 0; lane < 4; lane++) setReal(temporary, lane, Mathf.log(real(temporary, lane)));
  return f32x4.mul(f32x4.splat(-2), madd(v128.load(temporary), f32x4.convert_i32x4_s(exponent), f32x4.splat(Mathf.LN2)));
}

export function solveBackward(system: usize, pitch: i32, size: i32): void {
  const side = at(system, size * pitch);
  for (let i = size - 1; i >= 0; i--) {
    const own = at(system, i * pitch), x = f32x4.mul(vector(side, 4 * i), vector(own, 4 * i)), minus = f32x4.neg(x);
    setVector(side, 4 * i, x);
    for (let k = 0; k < 4 * i; k += 4) setVector(side, k, madd(vector(side, k), minus, vector(own, k)));
  }
}

/** Replaces the factor by the lower triangle of the system's inverse. `upper` takes the factor's transposed inverse. */
export function invertFactored(system: usize, upper: usize, pitch: i32, size: i32, temporary: usize): void {
  const zero = f32x4.splat(0);
  for (let i = 0; i < size; i += 2) {
    const own = at(system, i * pitch), link = vector(own, pitch + 4 * i);
    const left = f32x4.neg(vector(own, 4 * i)), right = f32x4.neg(vector(own, pitch + 4 * i + 4));
    for (let j = 0; j < i; j += 4) {
      laneDots(own, at(upper, j * pitch), pitch, j, i, temporary, 16);
      for (let r = 0; r < 4; r++) {
        const entry = at(upper, (j + r) * pitch + 4 * i), value = f32x4.mul(left, vector(temporary, 4 * r));
        setVector(entry, 0, value);
        setVector(entry, 4, f32x4.mul(right, madd(vector(temporary, 16 + 4 * r), link, value)));
      }
    }
    const corner = at(upper, i * (pitch + 4));
    setVector(corner, 0, f32x4.neg(left));
    setVector(corner, 4, f32x4.neg(f32x4.mul(right, f32x4.mul(link, left))));
    for (let r = 1; r < 4; r++) {
      setVector(corner, r * pitch, zero);
      setVector(corner, r * pitch + 4, r == 1 ? f32x4.neg(right) : zero);
    }
  }
  for (let i = 0; i < size; i += 2) {
    for (let j = 0; j <= i; j += 4) laneDots(at(upper, i * pitch), at(upper, j * pitch), pitch, i, size, at(system, i * pitch + 4 * j), pitch);
  }
}
