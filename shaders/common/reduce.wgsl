var<workgroup> terms: array<f32, THREADS>;

// The sum over the workgroup, in a fixed order.
fn groupSum(thread: u32, term: f32) -> f32 {
  workgroupBarrier();
  terms[thread] = term;
  workgroupBarrier();
  var total = 0.0;
  for (var i = 0u; i < THREADS; i += 4u) { total += (terms[i] + terms[i + 1u]) + (terms[i + 2u] + terms[i + 3u]); }
  return total;
}
