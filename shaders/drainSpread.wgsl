// Moves condition's fixed-point sums into the first split of the moments, and clears them.
struct Sizes { stride: u32, variables: u32, components: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read_write> spread: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> partials: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let square = sizes.stride * sizes.stride;
  let i = (item % square) / sizes.stride;
  let j = item % sizes.stride;
  if (item >= sizes.components * square || i >= sizes.variables || j > i) { return; }
  let index = (item / square) * triangle(sizes.variables) + triangle(i) + j;
  let negative = spread[index].y >= 0x80000000u;
  let size = select(spread[index], ~spread[index], negative);
  partials[item] += select(1.0, -1.0, negative) * (f32(size.y) + f32(size.x) * 0x1p-32f);
  spread[index] = vec2u();
}
