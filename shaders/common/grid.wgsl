// Workgroups are numbered over two dimensions, as one holds only 65,535. The last few may lie past the work.
const THREADS = 64u;
const FAR = 1e30;

struct Grid {
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) size: vec3u,
}

fn groupOf(grid: Grid) -> u32 { return grid.id.y * grid.size.x + grid.id.x; }
fn pieces(length: u32, size: u32) -> u32 { return (length + size - 1u) / size; }
fn cut(length: u32, parts: u32, part: u32) -> u32 { return min(length, pieces(length, parts) * part); }
fn triangle(side: u32) -> u32 { return side * (side + 1u) / 2u; }
