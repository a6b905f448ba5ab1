// How far the fills have moved, in parts for the host to add.
// uses: reduce
struct Sizes { length: u32, parts: u32, offset: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> current: array<f32>;
@group(0) @binding(2) var<storage, read_write> previous: array<f32>;
@group(0) @binding(3) var<storage, read_write> squares: array<f32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let part = groupOf(grid);
  if (part >= sizes.parts) { return; }
  var total = 0.0;
  for (var i = cut(sizes.length, sizes.parts, part) + thread; i < cut(sizes.length, sizes.parts, part + 1u); i += THREADS) {
    let moved = current[i] - previous[i];
    total += moved * moved;
    previous[i] = current[i];
  }
  total = groupSum(thread, total);
  if (thread == 0u) { squares[sizes.offset + part] = total; }
}
