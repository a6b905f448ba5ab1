// `sizes.parts` workgroups share an item. They cannot wait for each other, so a sum over them takes two dispatches:
// one that leaves each part's terms in `partTotals`, and one that has the total. With one part, one dispatch does both.
const TERMS = 1u;
const TOTAL = 2u;

fn isStage(stage: u32) -> bool { return (sizes.stage & stage) != 0u; }
fn itemOf(grid: Grid) -> u32 { return groupOf(grid) / sizes.parts; }
// A thread's number among all those of its item, and how many they are.
fn memberOf(grid: Grid, thread: u32) -> u32 { return (groupOf(grid) % sizes.parts) * THREADS + thread; }
fn members() -> u32 { return sizes.parts * THREADS; }

// `term` counts in the first stage, and the result in the second.
fn itemSum(grid: Grid, thread: u32, term: f32) -> f32 {
  var own = term;
  if (!isStage(TERMS)) {
    for (var part = thread; part < sizes.parts; part += THREADS) { own += partTotals[itemOf(grid) * sizes.parts + part]; }
  }
  let total = groupSum(thread, own);
  if (!isStage(TOTAL) && thread == 0u) { partTotals[groupOf(grid)] = total; }
  return total;
}
