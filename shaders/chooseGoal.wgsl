// The best member of the cluster with the best mean score. Cuckoos lie in order of rank, so that is its first.
// uses: reduce
struct Sizes { length: u32, clusters: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> scores: array<f32>;
@group(0) @binding(2) var<storage, read> order: array<u32>;
@group(0) @binding(3) var<storage, read> labels: array<u32>;
@group(0) @binding(4) var<storage, read_write> goal: array<u32>;

var<workgroup> leader: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  var best = FAR;
  for (var cluster = 0u; cluster < sizes.clusters; cluster++) {
    if (thread == 0u) { atomicStore(&leader, sizes.length); }
    workgroupBarrier();
    var total = 0.0;
    var size = 0.0;
    for (var rank = thread; rank < sizes.length; rank += THREADS) {
      if (labels[rank] != cluster) { continue; }
      if (size == 0.0) { atomicMin(&leader, rank); }
      total += scores[order[rank]];
      size += 1.0;
    }
    total = groupSum(thread, total);
    size = groupSum(thread, size);
    if (thread == 0u && size > 0.0 && total / size < best) {
      best = total / size;
      goal[0] = atomicLoad(&leader);
    }
  }
}
