// One row's gaps, eight at a time: eight threads share each dot product, then the steps are taken in order.
// uses: block filled
struct Sizes { rows: u32, stride: u32, variables: u32, gaps: u32, perGap: u32, eta: f32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> gaussians: array<vec4f>;
@group(0) @binding(3) var<storage, read> etas: array<f32>;
@group(0) @binding(4) var<storage, read_write> fills: array<f32>;

var<workgroup> parts: array<f32, THREADS>;
var<workgroup> couplings: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = groupOf(grid);
  if (row >= sizes.rows) { return; }
  let quads = sizes.stride >> 2u;
  let centre = (sizes.stride - 1u) * quads;
  let begin = gapStart(row);
  let end = gapStart(row + 1u);
  for (var first = begin; first < end; first += 8u) {
    let gap = first + (thread >> 3u);
    if (gap < end) {
      let own = gapColumn(gap) * quads;
      var part = vec4f();
      for (var quad = thread & 7u; quad < quads; quad += 8u) {
        part += gaussians[own + quad] * (filledQuad(row, quad, begin) - gaussians[centre + quad]);
      }
      parts[thread] = (part.x + part.y) + (part.z + part.w);
      let other = gapColumn(min(first + (thread & 7u), end - 1u));
      couplings[thread] = gaussians[own + (other >> 2u)][other & 3u];
    }
    workgroupBarrier();
    storageBarrier();
    if (thread == 0u) {
      var steps: array<f32, 8>;
      for (var a = 0u; a < min(8u, end - first); a++) {
        var residual = 0.0;
        for (var b = 0u; b < 8u; b++) { residual += parts[8u * a + b]; }
        for (var b = 0u; b < a; b++) { residual += couplings[8u * a + b] * steps[b]; }
        var eta = sizes.eta;
        if (sizes.perGap != 0u) { eta = etas[first + a]; }
        steps[a] = -eta * residual / couplings[9u * a];
        fills[first + a] += steps[a];
      }
    }
    workgroupBarrier();
    storageBarrier();
  }
}
