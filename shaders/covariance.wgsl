// Gram matrices to centres and ridged covariances.
struct Sizes { stride: u32, variables: u32, components: u32, weighted: u32, ridge: f32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> totals: array<f32>;
@group(0) @binding(2) var<storage, read_write> gaussians: array<f32>;

fn folded(base: u32, i: u32, j: u32) -> f32 {
  let entry = totals[base + i * sizes.stride + j];
  return select(entry + totals[base + j * sizes.stride + i], entry, i == j);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let square = sizes.stride * sizes.stride;
  if (item >= sizes.components * square) { return; }
  let base = item - item % square;
  let i = (item - base) / sizes.stride;
  let j = item % sizes.stride;
  let last = sizes.stride - 1u;
  let weight = folded(base, last, last);
  let scale = 1.0 / max(weight, 1e-6);
  if (i == last && j == last) { gaussians[item] = weight; }
  if (j >= sizes.variables) { return; }
  if (i == last) { gaussians[item] = folded(base, last, j) * scale + select(0.0, gaussians[item], sizes.weighted != 0u); }
  if (i >= sizes.variables) { return; }
  let value = (folded(base, i, j) - folded(base, last, max(i, j)) * (folded(base, last, min(i, j)) * scale)) * scale;
  gaussians[item] = select(value / (1.0 + sizes.ridge), max(value, 0.0) + 1e-6, i == j);
}
