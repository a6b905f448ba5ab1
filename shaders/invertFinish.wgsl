// The sweep leaves minus the inverse in the lower triangle.
struct Sizes { stride: u32, variables: u32, components: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read_write> gaussians: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let square = sizes.stride * sizes.stride;
  let i = (item % square) / sizes.stride;
  let j = item % sizes.stride;
  if (item >= sizes.components * square || i >= sizes.variables || j > i) { return; }
  let value = -gaussians[item];
  gaussians[item] = value;
  gaussians[item - item % square + j * sizes.stride + i] = value;
}
