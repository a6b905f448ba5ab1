// The sum of consecutive slices.
struct Sizes { length: u32, count: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> slices: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> total: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let quads = sizes.length >> 2u;
  if (item >= quads) { return; }
  var value = slices[item];
  for (var slice = 1u; slice < sizes.count; slice++) { value += slices[slice * quads + item]; }
  total[item] = value;
}
