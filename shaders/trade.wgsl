// Finds the cuckoo that does best on one row, and copies its values for that row into the goal.
// uses: block
struct Sizes { cuckoos: u32, skip: u32, nestStride: u32, rows: u32, stride: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> nests: array<f32>;
@group(0) @binding(3) var<storage, read> costs: array<f32>;
@group(0) @binding(4) var<storage, read> slopes: array<f32>;
@group(0) @binding(5) var<storage, read_write> record: array<f32>;
@group(0) @binding(6) var<storage, read_write> goal: array<f32>;

var<workgroup> bestCosts: array<f32, THREADS>;
var<workgroup> bestCuckoos: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = groupOf(grid);
  if (row >= sizes.rows) { return; }
  let first = gapStart(row);
  let end = gapStart(row + 1u);
  var best = FAR;
  var winner = 0u;
  for (var cuckoo = cut(sizes.cuckoos, THREADS, thread); cuckoo < cut(sizes.cuckoos, THREADS, thread + 1u); cuckoo++) {
    var tilt = 0.0;
    for (var gap = first; gap < end; gap++) { tilt += slopes[gap] * nests[(sizes.skip + cuckoo) * sizes.nestStride + gap]; }
    let cost = costs[cuckoo * sizes.rows + row] + tilt;
    if (cost < best) { best = cost; winner = cuckoo; }
  }
  bestCosts[thread] = best;
  bestCuckoos[thread] = winner;
  workgroupBarrier();
  if (thread != 0u) { return; }
  for (var i = 1u; i < THREADS; i++) {
    if (bestCosts[i] < best) { best = bestCosts[i]; winner = bestCuckoos[i]; }
  }
  if (best >= record[row]) { return; }
  record[row] = best;
  for (var gap = first; gap < end; gap++) { goal[gap] = nests[(sizes.skip + winner) * sizes.nestStride + gap]; }
}
