// w and h are multiples of TILE; work-groups are TILE x TILE.
#define TILE 16

__kernel void transpose(__global float *out, __global const float *in, int w, int h) {
  __local float tile[TILE][TILE + 1];
  int lx = get_local_id(0), ly = get_local_id(1), bx = get_group_id(0) * TILE, by = get_group_id(1) * TILE;
  tile[ly][lx] = in[(by + ly) * w + bx + lx];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(bx + ly) * h + by + lx] = tile[lx][ly];
}
