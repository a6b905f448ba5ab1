// The counter-based generator of src/random.ts, and the box that a nest's values stay in.
fn scramble(input: u32) -> u32 {
  var x = (input ^ (input >> 16u)) * 0x7feb352du;
  x = (x ^ (x >> 15u)) * 0x846ca68bu;
  return x ^ (x >> 16u);
}
fn randomBits(stream: u32, counter: u32) -> u32 { return scramble(stream + counter * 0x9e3779b9u); }
fn randomUnit(stream: u32, counter: u32) -> f32 { return f32(randomBits(stream, counter) >> 8u) * 0x1p-24f; }

struct GapInfo { row: u32, low: f32 }

fn bounded(value: f32, gap: u32) -> f32 { return clamp(value, gapInfo[gap].low, gapInfo[gap].low + 1.0); }
