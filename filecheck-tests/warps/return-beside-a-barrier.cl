// A work-item that returns takes no part in the votes that compute masks, while the others wait at a barrier.
// RUN: expect %s
// RUN: kopt check %s -cl-std=CL2.0 --kernel=in_a_loop --block=40 zeros:i32:40 3
// run: -cl-std=CL2.0 --kernel=in_a_loop --block=40 zeros:i32:40 3
// want: arg0 = [-32, -61, 110, 111, 112, 113, 114, 115, -40, -69, 118, 119, 120, 121, 122, 123, -48, -77, 126, 127, 128, 129, 130, 131, -56, -85, 134, 135, 136, 137, 138, 139, -40, -48, 61, 62, 63, 64, 65, 66]
kernel void in_a_loop(global int *out, int rounds) {
  int t = get_local_id(0), x = t;
  for (int r = 0; r < rounds; r++) {
    if (t % 8 < r) {
      out[t] = -x;
      return;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    x += sub_group_non_uniform_reduce_add(1);
  }
  out[t] = x + sub_group_non_uniform_reduce_add(1);
}

// run: -cl-std=CL2.0 --kernel=nested --block=8 zeros:i32:8 1
// want: arg0 = [0, 0, 3, 0, 3, 0, 3, 0]
kernel void nested(global int *out, int flag) {
  int t = get_local_id(0);
  if (flag) {
    if (t == 0 || t & 1) return;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[t] = sub_group_reduce_add(1);
}
