// Pulls one component's covariance toward the prior, scaled to the component's own spread.
// uses: reduce parts
struct Sizes { stride: u32, variables: u32, components: u32, weight: f32, parts: u32, stage: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> prior: array<vec4f>;
@group(0) @binding(2) var<storage, read> priorPrecision: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> gaussians: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> partTotals: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  if (itemOf(grid) >= sizes.components) { return; }
  let square = sizes.stride * (sizes.stride >> 2u);
  let base = itemOf(grid) * square;
  let quads = sizes.variables * (sizes.stride >> 2u);
  var trace = 0.0;
  for (var i = memberOf(grid, thread); isStage(TERMS) && i < quads; i += members()) { trace += dot(gaussians[base + i], priorPrecision[i]); }
  trace = max(itemSum(grid, thread, trace), 0.0);
  if (!isStage(TOTAL)) { return; }
  let size = gaussians[base + square - 1u].w;
  let scale = (size * trace / f32(sizes.variables) + 1.0) / (size + 1.0);
  for (var i = memberOf(grid, thread); i < quads; i += members()) {
    gaussians[base + i] = (size * gaussians[base + i] + scale * sizes.weight * prior[i]) / (size + sizes.weight);
  }
}
