// One query's smallest values, by insertion. Ties go to the earlier candidate.
struct Sizes { queries: u32, pitch: u32, candidates: u32, count: u32, masked: u32, offset: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> values: array<vec4f>;
@group(0) @binding(2) var<storage, read> targets: array<vec2u>;
@group(0) @binding(3) var<storage, read> penalties: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> indices: array<u32>;
@group(0) @binding(5) var<storage, read_write> found: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let query = groupOf(grid) * THREADS + thread;
  if (query >= sizes.queries) { return; }
  var rows = vec2u(query, 0u);
  if (sizes.masked != 0u) { rows = targets[query]; }
  rows *= sizes.pitch >> 2u;
  let best = query * sizes.count;
  let places = (sizes.offset + query) * sizes.count;
  for (var k = 0u; k < sizes.count; k++) {
    found[best + k] = FAR;
    indices[places + k] = 0u;
  }
  var worst = FAR;
  for (var quad = 0u; 4u * quad < sizes.candidates; quad++) {
    var four = values[rows.x + quad];
    if (sizes.masked != 0u) { four += penalties[rows.y + quad]; }
    if (all(four >= vec4f(worst))) { continue; }
    for (var lane = 0u; lane < min(4u, sizes.candidates - 4u * quad); lane++) {
      if (four[lane] >= worst) { continue; }
      var k = sizes.count - 1u;
      for (; k > 0u && four[lane] < found[best + k - 1u]; k--) {
        found[best + k] = found[best + k - 1u];
        indices[places + k] = indices[places + k - 1u];
      }
      found[best + k] = four[lane];
      indices[places + k] = 4u * quad + lane;
      worst = found[best + sizes.count - 1u];
    }
  }
}
