// `sizes.team` neighbouring threads share an item. That is a power of two, and at most a workgroup.
var<workgroup> teamTerms: array<vec4f, THREADS>;

fn itemOf(grid: Grid, thread: u32) -> u32 { return (groupOf(grid) * THREADS + thread) / sizes.team; }

// The team's first thread gets the sum, taken in a fixed order.
fn teamSum(thread: u32, term: vec4f) -> vec4f {
  if (sizes.team == 1u) { return term; }
  teamTerms[thread] = term;
  workgroupBarrier();
  var total = term;
  for (var i = 1u; i < sizes.team && thread % sizes.team == 0u; i++) { total += teamTerms[thread + i]; }
  return total;
}
