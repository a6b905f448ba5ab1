// A block as a plain matrix, its fills in place.
// uses: block filled
struct Sizes { rows: u32, stride: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> fills: array<f32>;
@group(0) @binding(3) var<storage, read_write> dense: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let quads = sizes.stride >> 2u;
  if (item < sizes.rows * quads) { dense[item] = filledQuad(item / quads, item % quads, gapStart(item / quads)); }
}
