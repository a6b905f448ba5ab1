// Four cells with their fills in place; the row's fills begin at `first`.
fn filledQuad(row: u32, quad: u32, first: u32) -> vec4f {
  let bits = quadBits(row, quad);
  let gaps = isGap(bits);
  var values = knownOf(bits);
  if (gaps.x) { values.x = fills[first + (bits.x ^ GAP)]; }
  if (gaps.y) { values.y = fills[first + (bits.y ^ GAP)]; }
  if (gaps.z) { values.z = fills[first + (bits.z ^ GAP)]; }
  if (gaps.w) { values.w = fills[first + (bits.w ^ GAP)]; }
  return values;
}
