// One cuckoo's similarity term for one row. Neighbouring cuckoos share the row, so their reads of the reference rows are broadcasts.
// uses: block team
struct Sizes { cuckoos: u32, skip: u32, nestStride: u32, rows: u32, stride: u32, references: u32, pitch: u32, team: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> nests: array<f32>;
@group(0) @binding(3) var<storage, read> reference: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> costs: array<f32>;

fn square(x: vec4f) -> vec4f { return x * x; }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = itemOf(grid, thread);
  let row = min(item / sizes.cuckoos, sizes.rows - 1u);
  let cuckoo = item % sizes.cuckoos;
  let quads = sizes.pitch >> 2u;
  let base = (sizes.stride + row) * quads;
  let first = gapStart(row);
  let end = gapStart(row + 1u);
  var total = vec4f();
  for (var r = 4u * (thread % sizes.team); r < quads; r += 4u * sizes.team) {
    var a = reference[base + r];
    var b = reference[base + r + 1u];
    var c = reference[base + r + 2u];
    var d = reference[base + r + 3u];
    for (var gap = first; gap < end; gap++) {
      let fill = nests[(sizes.skip + cuckoo) * sizes.nestStride + gap];
      let values = gapColumn(gap) * quads + r;
      a += square(fill - reference[values]);
      b += square(fill - reference[values + 1u]);
      c += square(fill - reference[values + 2u]);
      d += square(fill - reference[values + 3u]);
    }
    // Two terms to a division: square roots and divisions share the slowest unit.
    a = 1.0 + sqrt(a);
    b = 1.0 + sqrt(b);
    c = 1.0 + sqrt(c);
    d = 1.0 + sqrt(d);
    total += (a + b) / (a * b) + (c + d) / (c * d);
  }
  total = teamSum(thread, total);
  if (item >= sizes.cuckoos * sizes.rows || thread % sizes.team != 0u) { return; }
  let known = reference[(sizes.stride + sizes.rows) * quads + (row >> 2u)][row & 3u];
  costs[cuckoo * sizes.rows + row] = abs(dot(total, vec4f(1.0)) / f32(sizes.references) - known);
}
