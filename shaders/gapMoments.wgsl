// Four entries of a cuckoo's fills x rows product. Fill x fill counts half off the diagonal, as it comes twice.
// uses: block team
struct Sizes { cuckoos: u32, skip: u32, nestStride: u32, rows: u32, stride: u32, variables: u32, team: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> nests: array<f32>;
@group(0) @binding(3) var<storage, read> columnGaps: array<u32>;
@group(0) @binding(4) var<storage, read_write> moments: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let item = itemOf(grid, thread);
  let quads = sizes.stride >> 2u;
  let quad = item % quads;
  let column = (item / quads) % sizes.variables;
  let cuckoo = item / quads / sizes.variables;
  let nest = (sizes.skip + cuckoo) * sizes.nestStride;
  let halves = select(vec4f(0.5), vec4f(1.0), 4u * quad + vec4u(0u, 1u, 2u, 3u) == vec4u(column));
  var total = vec4f();
  for (var n = columnGaps[column] + thread % sizes.team; cuckoo < sizes.cuckoos && n < columnGaps[column + 1u]; n += sizes.team) {
    let row = columnGaps[sizes.variables + 1u + 2u * n];
    let bits = quadBits(row, quad);
    let at = nest + gapStart(row) + select(vec4u(), bits ^ vec4u(GAP), isGap(bits));
    let values = select(knownOf(bits), halves * vec4f(nests[at.x], nests[at.y], nests[at.z], nests[at.w]), isGap(bits));
    total += nests[nest + columnGaps[sizes.variables + 2u + 2u * n]] * values;
  }
  total = teamSum(thread, total);
  if (cuckoo < sizes.cuckoos && thread % sizes.team == 0u) { moments[(cuckoo * sizes.stride + column) * quads + quad] = total; }
}
