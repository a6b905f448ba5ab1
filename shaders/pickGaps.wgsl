// A plain matrix's values at a block's gaps.
// uses: block
struct Sizes { rows: u32, stride: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> dense: array<f32>;
@group(0) @binding(3) var<storage, read_write> fills: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  if (item >= sizes.rows * sizes.stride) { return; }
  let bits = blockWord(item);
  if ((bits & GAP) == GAP) { fills[gapStart(item / sizes.stride) + (bits ^ GAP)] = dense[item]; }
}
