// A row's shares among its Student-t components. A state is (distance, log determinant, share, weight).
// uses: block
struct Sizes { rows: u32, stride: u32, variables: u32, slots: u32, freedom: f32, sharpness: f32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> choices: array<u32>;
@group(0) @binding(3) var<storage, read> gaussians: array<f32>;
@group(0) @binding(4) var<storage, read> logDeterminants: array<f32>;
@group(0) @binding(5) var<storage, read_write> states: array<vec4f>;

fn likelihood(pair: u32, degrees: f32) -> f32 {
  let state = states[pair];
  if (state.x >= FAR) { return -FAR; }
  let size = gaussians[(choices[pair] + 1u) * sizes.stride * sizes.stride - 1u];
  let misfit = logDeterminants[choices[pair]] + state.y + degrees * log(1.0 + state.x / sizes.freedom);
  return sizes.sharpness * (log(size + 1e-3) - 0.5 * misfit);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
  let row = groupOf(grid) * THREADS + thread;
  if (row >= sizes.rows) { return; }
  let degrees = sizes.freedom + f32(sizes.variables + gapStart(row) - gapStart(row + 1u));
  let first = row * sizes.slots;
  var best = -FAR;
  for (var pair = first; pair < first + sizes.slots; pair++) {
    states[pair].z = likelihood(pair, degrees);
    best = max(best, states[pair].z);
  }
  var total = 0.0;
  for (var pair = first; pair < first + sizes.slots; pair++) {
    states[pair].z = exp(max(states[pair].z - best, -60.0));
    total += states[pair].z;
  }
  for (var pair = first; pair < first + sizes.slots; pair++) {
    let share = states[pair].z / total;
    states[pair].z = share;
    states[pair].w = select(share * degrees / (sizes.freedom + states[pair].x), 0.0, share < 0.01);
  }
}
