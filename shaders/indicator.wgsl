// Labels as rows of zeros with a single one.
struct Sizes { rows: u32, pitch: u32, offset: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> labels: array<u32>;
@group(0) @binding(2) var<storage, read_write> dense: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  if (item < sizes.rows * sizes.pitch) { dense[item] = f32(labels[sizes.offset + item / sizes.pitch] == item % sizes.pitch); }
}
