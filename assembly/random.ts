@inline function mix(x: u32): u32 {
  x = (x ^ (x >> 16)) * 0x7feb352d;
  x = (x ^ (x >> 15)) * 0x846ca68b;
  return x ^ (x >> 16);
}
@inline export function randomBits(stream: u32, counter: u32): u32 { return mix(stream + counter * 0x9e3779b9); }
@inline export function uniform(stream: u32, counter: u32): f32 { return <f32><i32>(randomBits(stream, counter) >> 8) / 16777216; }
