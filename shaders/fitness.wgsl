// One cuckoo's fitness. baseline: the Gram matrix with zeros in the gaps, then the reference rows' correlations.
// uses: reduce parts
struct Sizes { cuckoos: u32, first: u32, rows: u32, stride: u32, variables: u32, correlationWeight: f32, similarityWeight: f32, parts: u32, stage: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> moments: array<f32>;
@group(0) @binding(2) var<storage, read> baseline: array<f32>;
@group(0) @binding(3) var<storage, read> costs: array<f32>;
@group(0) @binding(4) var<storage, read_write> scores: array<f32>;
@group(0) @binding(5) var<storage, read_write> partTotals: array<f32>;

fn scatter(own: u32, i: u32, j: u32) -> f32 {
  let stride = sizes.stride;
  let last = stride - 1u;
  let product = baseline[i * stride + j] + moments[own + i * stride + j] + select(moments[own + j * stride + i], 0.0, i == j);
  let sumI = baseline[last * stride + i] + moments[own + i * stride + last];
  let sumJ = baseline[last * stride + j] + moments[own + j * stride + last];
  return product - sumI * sumJ / baseline[last * stride + last];
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let cuckoo = itemOf(grid);
  let member = memberOf(grid, thread);
  if (cuckoo >= sizes.cuckoos) { return; }
  let square = sizes.stride * sizes.stride;
  let own = cuckoo * square;
  var correlation = 0.0;
  for (var n = member; isStage(TERMS) && n < sizes.variables * sizes.variables; n += members()) {
    let i = n / sizes.variables;
    let j = n % sizes.variables;
    if (j >= i) { continue; }
    let scale = inverseSqrt(max(scatter(own, i, i), 1e-12)) * inverseSqrt(max(scatter(own, j, j), 1e-12));
    correlation += abs(scatter(own, i, j) * scale - baseline[square + i * sizes.stride + j]);
  }
  var similarity = 0.0;
  for (var row = member; isStage(TERMS) && row < sizes.rows; row += members()) { similarity += costs[cuckoo * sizes.rows + row]; }
  let score = itemSum(grid, thread, sizes.correlationWeight * correlation + sizes.similarityWeight * similarity);
  if (isStage(TOTAL) && member == 0u) { scores[sizes.first + cuckoo] = score; }
}
