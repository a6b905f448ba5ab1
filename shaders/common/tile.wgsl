// A 64 x 64 tile of left' x right. Each thread holds 8 x 8 results in registers, so a value fetched from
// workgroup memory is used eight times. The kernel supplies leftQuad, rightQuad and storeQuad.
const TILE = 64u;
const STEP = 16u;

var<workgroup> leftQuads: array<vec4f, 256>;
var<workgroup> rightQuads: array<vec4f, 256>;

fn outer(a: vec4f, b: vec4f) -> mat4x4f { return mat4x4f(a.x * b, a.y * b, a.z * b, a.w * b); }

fn storeSquare(row: u32, quad: u32, square: mat4x4f) {
  storeQuad(row, quad, square[0]);
  storeQuad(row + 1u, quad, square[1]);
  storeQuad(row + 2u, quad, square[2]);
  storeQuad(row + 3u, quad, square[3]);
}

// Which tile of a lower triangle is number `index`.
fn lowerTile(index: u32) -> vec2u {
  var row = 0u;
  while (triangle(row + 1u) <= index) { row++; }
  return vec2u(row, index - triangle(row));
}

fn multiplyTile(thread: u32, tile: vec2u, begin: u32, end: u32) {
  let down = thread >> 3u;
  let across = thread & 7u;
  var a = mat4x4f();
  var b = mat4x4f();
  var c = mat4x4f();
  var d = mat4x4f();
  for (var start = begin; start < end; start += STEP) {
    for (var slot = thread; slot < 256u; slot += THREADS) {
      let k = start + (slot >> 4u);
      var leftValues = vec4f();
      var rightValues = vec4f();
      if (k < end) {
        leftValues = leftQuad(k, tile.x * 16u + (slot & 15u));
        rightValues = rightQuad(k, tile.y * 16u + (slot & 15u));
      }
      leftQuads[slot] = leftValues;
      rightQuads[slot] = rightValues;
    }
    workgroupBarrier();
    for (var k = 0u; k < 256u; k += 16u) {
      let upper = leftQuads[k + down];
      let lower = leftQuads[k + down + 8u];
      let near = rightQuads[k + across];
      let far = rightQuads[k + across + 8u];
      a += outer(upper, near);
      b += outer(upper, far);
      c += outer(lower, near);
      d += outer(lower, far);
    }
    workgroupBarrier();
  }
  let row = tile.x * TILE + 4u * down;
  let quad = tile.y * 16u + across;
  storeSquare(row, quad, a);
  storeSquare(row, quad + 8u, b);
  storeSquare(row + 32u, quad, c);
  storeSquare(row + 32u, quad + 8u, d);
}
