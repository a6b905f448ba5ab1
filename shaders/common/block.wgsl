// A block of rows: its cells, then each row's first gap, then each gap's column. It is read as integers,
// because a gap is a NaN whose low bits number it within its row, and WGSL has no dependable NaN.
const GAP = 0x7fc00000u;

fn blockWord(index: u32) -> u32 { return block[index >> 2u][index & 3u]; }
fn gapStart(row: u32) -> u32 { return blockWord(sizes.rows * sizes.stride + row); }
fn gapColumn(gap: u32) -> u32 { return blockWord(sizes.rows * sizes.stride + sizes.rows + 1u + gap); }
fn quadBits(row: u32, quad: u32) -> vec4u { return block[row * (sizes.stride >> 2u) + quad]; }
fn isGap(bits: vec4u) -> vec4<bool> { return (bits & vec4u(GAP)) == vec4u(GAP); }
fn knownOf(bits: vec4u) -> vec4f { return bitcast<vec4f>(select(bits, vec4u(), isGap(bits))); }
