// Conditions one (row, component) pair. It sweeps the precision among the row's gaps, with the right side as a last
// row, which gives the fills, their covariance and the determinant together. The kernel supplies a team of
// SIDE x SIDE threads, and a work area for the centred row, the pivot column and the packed system.
struct Sizes { rows: u32, stride: u32, variables: u32, gaps: u32, slots: u32, components: u32, leastGaps: u32, mostGaps: u32, wanted: u32, leastShare: f32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> block: array<vec4u>;
@group(0) @binding(2) var<storage, read> pairs: array<u32>;
@group(0) @binding(3) var<storage, read> gaussians: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> fills: array<f32>;
@group(0) @binding(5) var<storage, read_write> extras: array<f32>;
@group(0) @binding(6) var<storage, read_write> states: array<f32>;
@group(0) @binding(7) var<storage, read_write> spread: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> scratch: array<f32>;

const FILLS = 1u;
const SCORES = 2u;
const VARIANCES = 4u;
const SPREAD = 8u;
const DRAW = 16u;
override TEAM = SIDE * SIDE;

// Whether a pair is this dispatch's to do.
fn isOwn(pair: u32) -> bool {
  let row = pair / sizes.slots;
  let count = gapStart(row + 1u) - gapStart(row);
  return count >= sizes.leastGaps && count <= sizes.mostGaps;
}

fn areaWords(count: u32) -> u32 { return sizes.stride + count + 1u + triangle(count + 1u); }
fn rowQuad(quad: u32) -> vec4f { return vec4f(peek(4u * quad), peek(4u * quad + 1u), peek(4u * quad + 2u), peek(4u * quad + 3u)); }
fn entry(rowStart: u32, column: u32) -> f32 { return gaussians[rowStart + (column >> 2u)][column & 3u]; }

// Adds to a 64-bit fixed-point sum with 32 bits of fraction. Integer sums do not depend on their order.
fn addFixed(index: u32, value: f32) {
  let size = min(abs(value), 1e9);
  var high = u32(size);
  var low = u32(fract(size) * 0x1p32f);
  if (value < 0.0) {
    high = ~high + u32(low == 0u);
    low = 0u - low;
  }
  high += u32(atomicAdd(&spread[2u * index], low) > ~low);
  if (high != 0u) { atomicAdd(&spread[2u * index + 1u], high); }
}

fn sweepSystem(member: u32, count: u32, place: u32, first: u32, matrix: u32) -> f32 {
  let column = sizes.stride;
  let system = column + count + 1u;
  var logDeterminant = 0.0;
  for (var k = 0u; k < count; k++) {
    for (var i = member; i <= count; i += TEAM) { poke(column + i, peek(system + triangle(max(i, k)) + min(i, k))); }
    meet(count);
    let own = gapColumn(first + k);
    let pivot = max(peek(column + k), 1e-6 * entry(matrix + own * (sizes.stride >> 2u), own));
    logDeterminant += log(pivot);
    for (var i = member / SIDE; i <= count; i += SIDE) {
      let factor = select(peek(column + i), -1.0, i == k) / pivot;
      // Noise that enters only the unknowns swept so far gives the solution the conditional covariance.
      var noise = 0.0;
      if (i == count && (sizes.wanted & DRAW) != 0u) { noise = extras[place + k] * inverseSqrt(pivot); }
      for (var j = member % SIDE; j <= min(i, count - 1u); j += SIDE) {
        let index = system + triangle(i) + j;
        let old = select(peek(index), 0.0, i == k || j == k);
        poke(index, old - (factor + select(0.0, noise, j <= k)) * select(peek(column + j), -1.0, j == k));
      }
    }
    meet(count);
  }
  return logDeterminant;
}

fn conditionPair(member: u32, pair: u32, component: u32, share: f32) {
  let row = pair / sizes.slots;
  let first = gapStart(row);
  let count = gapStart(row + 1u) - first;
  if (count == 0u && (sizes.wanted & SCORES) == 0u) { return; }
  let place = (pair % sizes.slots) * sizes.gaps + first;
  let quads = sizes.stride >> 2u;
  let matrix = component * sizes.stride * quads;
  let centre = matrix + (sizes.stride - 1u) * quads;
  let system = sizes.stride + count + 1u;
  let side = system + triangle(count);
  claim(count);

  for (var quad = member; quad < quads; quad += TEAM) {
    let bits = quadBits(row, quad);
    let values = select(knownOf(bits) - gaussians[centre + quad], vec4f(), isGap(bits));
    for (var lane = 0u; lane < 4u; lane++) { poke(4u * quad + lane, values[lane]); }
  }
  meet(count);
  for (var start = 0u; start < count; start += SIDE) {
    let a = start + (member / SIDE);
    var part = 0.0;
    if (a < count) {
      let own = matrix + gapColumn(first + a) * quads;
      for (var b = member % SIDE; b <= a; b += SIDE) { poke(system + triangle(a) + b, entry(own, gapColumn(first + b))); }
      for (var quad = member % SIDE; quad < quads; quad += SIDE) { part += dot(gaussians[own + quad], rowQuad(quad)); }
    }
    part = lineSum(member, part);
    if (a < count && member % SIDE == 0u) { poke(side + a, -part); }
    meet(count);
  }
  let logDeterminant = sweepSystem(member, count, place, first, matrix);

  for (var a = member; a < count; a += TEAM) {
    let j = gapColumn(first + a);
    poke(j, peek(side + a));
    if ((sizes.wanted & FILLS) != 0u) { fills[place + a] = peek(side + a) + entry(centre, j); }
    if ((sizes.wanted & VARIANCES) != 0u) { extras[place + a] = -peek(system + triangle(a) + a); }
  }
  if ((sizes.wanted & SPREAD) != 0u) {
    for (var a = member / SIDE; a < count; a += SIDE) {
      let own = component * triangle(sizes.variables) + triangle(gapColumn(first + a));
      for (var b = member % SIDE; b <= a; b += SIDE) { addFixed(own + gapColumn(first + b), -share * peek(system + triangle(a) + b)); }
    }
  }
  meet(count);
  if ((sizes.wanted & SCORES) == 0u) { return; }
  // x' P x from the upper triangle: four columns to a member.
  var part = 0.0;
  for (var quad = member; 4u * quad < sizes.variables; quad += TEAM) {
    var product = vec4f();
    for (var k = 0u; k < min(4u * quad + 4u, sizes.variables); k++) {
      product += select(1.0, 2.0, k < 4u * quad) * peek(k) * gaussians[matrix + k * quads + quad];
    }
    part += dot(product, rowQuad(quad));
  }
  let total = teamSum(member, part);
  if (member == 0u) {
    states[4u * pair] = max(total, 0.0);
    states[4u * pair + 1u] = logDeterminant;
  }
}

fn skipPair(pair: u32) {
  if ((sizes.wanted & SCORES) != 0u) { states[4u * pair] = FAR; }
}
