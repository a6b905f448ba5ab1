// One gap's mean over its row's components, and perhaps its variance. A state is (distance, log determinant, share, weight).
// uses: block
struct Sizes { rows: u32, stride: u32, variables: u32, gaps: u32, slots: u32, withVariances: u32, freedom: f32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> states: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> fills: array<f32>;
@group(0) @binding(4) var<storage, read_write> variances: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  let row = item / sizes.stride;
  if (row >= sizes.rows) { return; }
  let gap = gapStart(row) + item % sizes.stride;
  if (gap >= gapStart(row + 1u)) { return; }
  var mean = 0.0;
  for (var slot = 0u; slot < sizes.slots; slot++) { mean += states[row * sizes.slots + slot].z * fills[slot * sizes.gaps + gap]; }
  if (sizes.withVariances != 0u) {
    let degrees = sizes.freedom + f32(sizes.variables + gapStart(row) - gapStart(row + 1u)) - 2.0;
    var variance = 0.0;
    for (var slot = 0u; slot < sizes.slots; slot++) {
      let state = states[row * sizes.slots + slot];
      let apart = fills[slot * sizes.gaps + gap] - mean;
      variance += state.z * ((sizes.freedom + state.x) / degrees * variances[slot * sizes.gaps + gap] + apart * apart);
    }
    variances[gap] = variance;
  }
  fills[gap] = mean;
}
