// Sums of squares to means; two rows that share no cell are far apart.
struct Sizes { length: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> counts: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  if (4u * item >= sizes.length) { return; }
  // A mean under 1e-5 is the rounding of one that is 0, and differs with fused multiply-adds.
  let mean = sums[item] / max(counts[item], vec4f(1.0));
  sums[item] = select(vec4f(FAR), select(vec4f(), mean, mean > vec4f(1e-5)), counts[item] > vec4f(0.5));
}
