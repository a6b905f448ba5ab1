// One cluster's column of the ranking matrix: -2 x its centre, and the centre's squared length against the ones.
// uses: reduce parts
struct Sizes { stride: u32, variables: u32, clusters: u32, pitch: u32, leastSize: f32, parts: u32, stage: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> sums: array<f32>;
@group(0) @binding(2) var<storage, read_write> ranking: array<f32>;
@group(0) @binding(3) var<storage, read_write> partTotals: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let cluster = itemOf(grid);
  if (cluster >= sizes.clusters) { return; }
  let size = sums[(cluster + 1u) * sizes.stride - 1u];
  var norm = 0.0;
  for (var j = memberOf(grid, thread); isStage(TERMS) && j < sizes.variables; j += members()) {
    let mean = select(sums[cluster * sizes.stride + j] / max(size, 1.0), 0.0, size < sizes.leastSize);
    ranking[j * sizes.pitch + cluster] = -2.0 * mean;
    norm += mean * mean;
  }
  norm = itemSum(grid, thread, norm);
  if (isStage(TOTAL) && memberOf(grid, thread) == 0u) { ranking[(sizes.stride - 1u) * sizes.pitch + cluster] = select(norm, 1e20, size < sizes.leastSize); }
}
