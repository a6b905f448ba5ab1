// The sum of consecutive slices.
// uses: team
struct Sizes { length: u32, count: u32, team: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> slices: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> total: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = itemOf(grid, thread);
  let quads = sizes.length >> 2u;
  var value = vec4f();
  for (var slice = thread % sizes.team; item < quads && slice < sizes.count; slice += sizes.team) { value += slices[slice * quads + item]; }
  value = teamSum(thread, value);
  if (item < quads && thread % sizes.team == 0u) { total[item] = value; }
}
