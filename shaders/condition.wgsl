// Conditioning with a workgroup to each pair. A work area too large for workgroup memory lies in `scratch`.
// uses: block reduce conditioning
const SIDE = 8u;
const WORKSPACE = 2048u;

var<workgroup> workspace: array<f32, WORKSPACE>;
var<workgroup> pairShare: f32;
var<private> spilled: bool;
var<private> scratchBase: u32;

fn claim(count: u32) { spilled = areaWords(count) > WORKSPACE; }

fn peek(index: u32) -> f32 {
  if (spilled) { return scratch[scratchBase + index]; }
  return workspace[index];
}

fn poke(index: u32, value: f32) {
  if (spilled) { scratch[scratchBase + index] = value; } else { workspace[index] = value; }
}

fn meet(count: u32) {
  if (areaWords(count) > WORKSPACE) { storageBarrier(); }
  workgroupBarrier();
}

fn teamSum(member: u32, term: f32) -> f32 { return groupSum(member, term); }

// The sum over the member's line of the team.
fn lineSum(member: u32, term: f32) -> f32 {
  terms[member] = term;
  workgroupBarrier();
  var total = 0.0;
  for (var i = 0u; i < SIDE; i++) { total += terms[member - member % SIDE + i]; }
  return total;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  scratchBase = groupOf(grid) * areaWords(sizes.mostGaps);
  for (var n = groupOf(grid); n < pairs[sizes.components]; n += grid.size.x * grid.size.y) {
    let pair = pairs[sizes.components + 1u + 2u * n];
    if (isNarrow(pair)) { continue; }
    if (thread == 0u) { pairShare = states[4u * pair + 2u]; }
    let share = workgroupUniformLoad(&pairShare);
    if (share >= sizes.leastShare) {
      conditionPair(thread, pair, pairs[sizes.components + 2u + 2u * n], share);
    } else if (thread == 0u) {
      skipPair(pair);
    }
    if (areaWords(sizes.mostGaps) > WORKSPACE) { storageBarrier(); }
  }
}
