// One query's smallest values, in order; ties go to the earlier candidate. Each member of a team keeps the least of
// its own share. When that is taken, the whole team looks through the share for its next.
struct Sizes { queries: u32, pitch: u32, candidates: u32, count: u32, masked: u32, offset: u32, team: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> values: array<vec4f>;
@group(0) @binding(2) var<storage, read> targets: array<vec2u>;
@group(0) @binding(3) var<storage, read> penalties: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> indices: array<u32>;
@group(0) @binding(5) var<storage, read_write> found: array<f32>;

struct Entry { value: f32, index: u32 }

var<workgroup> entries: array<Entry, THREADS>;

fn precedes(a: Entry, b: Entry) -> bool { return a.value < b.value || (a.value == b.value && a.index < b.index); }

// The least entry that follows `after`, in every `step`th four of a row.
fn least(rows: vec2u, first: u32, step: u32, after: Entry) -> Entry {
  var best = Entry(FAR, 0u);
  for (var quad = first; 4u * quad < sizes.candidates; quad += step) {
    var four = values[rows.x + quad];
    if (sizes.masked != 0u) { four += penalties[rows.y + quad]; }
    for (var lane = 0u; lane < min(4u, sizes.candidates - 4u * quad); lane++) {
      let entry = Entry(four[lane], 4u * quad + lane);
      if (entry.value < best.value && precedes(after, entry)) { best = entry; }
    }
  }
  return best;
}

fn teamLeast(thread: u32, own: Entry) -> Entry {
  if (sizes.team == 1u) { return own; }
  let member = thread % sizes.team;
  workgroupBarrier();
  entries[thread] = own;
  for (var half = sizes.team >> 1u; half > 0u; half >>= 1u) {
    workgroupBarrier();
    if (member < half && precedes(entries[thread + half], entries[thread])) { entries[thread] = entries[thread + half]; }
  }
  workgroupBarrier();
  return entries[thread - member];
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let team = sizes.team;
  let member = thread % team;
  let item = (groupOf(grid) * THREADS + thread) / team;
  // A team past the end must still reach the barriers.
  let query = min(item, sizes.queries - 1u);
  var rows = vec2u(query, 0u);
  if (sizes.masked != 0u) { rows = targets[query]; }
  rows *= sizes.pitch >> 2u;
  var own = least(rows, member, team, Entry(-3e38, 0u));
  for (var k = 0u; k < sizes.count; k++) {
    let taken = teamLeast(thread, own);
    if (member == 0u && item == query) {
      found[query * sizes.count + k] = taken.value;
      indices[(sizes.offset + query) * sizes.count + k] = taken.index;
    }
    if (k + 1u == sizes.count) { break; }
    let owner = (taken.index >> 2u) % team;
    let next = teamLeast(thread, least(rows, owner + team * member, team * team, taken));
    if (member == owner) { own = next; }
  }
}
