// The blocked sweep operator. Each step is one symmetric update by a panel that a Cholesky solve makes,
// which keeps it as stable as a Cholesky factorisation. The steps work on the lower triangle.
import { addReal, at, madd, pieces, real, setReal, setVector, vector } from "./memory";
import { addLowerProduct, BAND, STRIPE } from "./tile";

const PANEL = 32;

export function invertPanel(
  from: i32, to: i32, factor: usize, stride: i32, variables: i32, components: i32, pivot: i32,
  gaussians: usize, panel: usize, logDeterminants: usize,
): void {
  const stripes = pieces(stride, STRIPE), size = min(PANEL, variables - pivot);
  for (let item = from; item < to; item++) {
    const component = item / stripes, first = (item % stripes) * STRIPE;
    const matrix = at(gaussians, component * stride * stride);
    let logDeterminant: f32 = 0;
    for (let j = 0; j < size; j++) {
      for (let i = j; i < size; i++) {
        let value = real(matrix, (pivot + i) * stride + pivot + j);
        for (let k = 0; k < j; k++) value -= real(factor, i * PANEL + k) * real(factor, j * PANEL + k);
        if (i == j) logDeterminant += Mathf.log(value = max(value, <f32>1e-7));
        setReal(factor, i * PANEL + j, i == j ? 1 / sqrt(value) : value * real(factor, j * PANEL + j));
      }
    }
    if (first == 0) {
      if (pivot == 0) setReal(logDeterminants, component, 0);
      addReal(logDeterminants, component, logDeterminant);
    }
    for (let j = first; j < min(stride, first + STRIPE); j += 8) {
      const strip = at(panel, (2 * component * stride + j) * PANEL), negated = at(strip, stride * PANEL);
      for (let i = 0; i < size; i++) {
        const row = pivot + i;
        for (let column = j; column < j + 8; column++) {
          let value: f32 = column == row ? -1 : 0;
          if (column < pivot) value = real(matrix, row * stride + column);
          else if (column >= pivot + size && column < variables) value = real(matrix, column * stride + row);
          setReal(strip, 8 * i + column - j, value);
        }
      }
      for (let i = 0; i < size; i++) {
        let low = vector(strip, 8 * i), high = vector(strip, 8 * i + 4);
        for (let k = 0; k < i; k++) {
          const l = v128.load32_splat(at(factor, i * PANEL + k));
          low = madd(low, l, vector(negated, 8 * k));
          high = madd(high, l, vector(negated, 8 * k + 4));
        }
        const inverse = v128.load32_splat(at(factor, i * PANEL + i));
        setVector(strip, 8 * i, low = f32x4.mul(low, inverse));
        setVector(strip, 8 * i + 4, high = f32x4.mul(high, inverse));
        setVector(negated, 8 * i, f32x4.neg(low));
        setVector(negated, 8 * i + 4, f32x4.neg(high));
      }
    }
  }
}

export function invertUpdate(
  from: i32, to: i32, _: usize, stride: i32, variables: i32, components: i32, pivot: i32, panel: usize, gaussians: usize,
): void {
  const bands = pieces(stride, BAND), end = min(variables, pivot + PANEL);
  for (let item = from; item < to; item++) {
    const component = item / bands, first = (bands - 1 - (item % bands)) * BAND, last = min(variables, first + BAND);
    const matrix = at(gaussians, component * stride * stride), strips = at(panel, 2 * component * stride * PANEL);
    for (let i = max(first, pivot); i < last; i++) {
      for (let j = i < end ? 0 : pivot; j < end; j++) setReal(matrix, i * stride + j, 0);
    }
    addLowerProduct(strips, at(strips, stride * PANEL), PANEL, end - pivot, first, last, matrix, stride);
  }
}

export function invertFinish(from: i32, to: i32, _: usize, stride: i32, variables: i32, components: i32, gaussians: usize): void {
  const bands = pieces(stride, BAND);
  for (let item = from; item < to; item++) {
    const matrix = at(gaussians, (item / bands) * stride * stride);
    const first = (item % bands) * BAND, end = min(variables, first + BAND);
    for (let j = 0; j < end; j++) {
      for (let i = max(first, j); i < end; i++) {
        const value = -real(matrix, i * stride + j);
        setReal(matrix, i * stride + j, value);
        setReal(matrix, j * stride + i, value);
      }
    }
  }
}
