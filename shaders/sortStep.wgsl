// One pass of a bitonic sort. Ties go to the lower index, and the padding sorts last.
struct Sizes { length: u32, size: u32, span: u32, step: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> scores: array<f32>;
@group(0) @binding(2) var<storage, read_write> order: array<u32>;

fn scoreOf(index: u32) -> f32 { return select(FAR, scores[min(index, sizes.length - 1u)], index < sizes.length); }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = groupOf(grid) * THREADS + thread;
  if (item >= sizes.size) { return; }
  if (sizes.span == 0u) { order[item] = item; }
  if (sizes.span == 0u || (item & sizes.step) != 0u) { return; }
  let a = order[item];
  let b = order[item + sizes.step];
  let descending = scoreOf(a) > scoreOf(b) || (scoreOf(a) == scoreOf(b) && a > b);
  if (descending == ((item & sizes.span) == 0u)) {
    order[item] = b;
    order[item + sizes.step] = a;
  }
}
