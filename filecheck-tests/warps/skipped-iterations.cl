// Lanes reach a uniform sub-group function in different iterations, and all of them join it.
// RUN: expect %s
// RUN: kopt check %s -cl-std=CL2.0 --block=5 zeros:i32:10 list:i32:0,1,2,3,4
// run: -cl-std=CL2.0 --block=5 zeros:i32:10 list:i32:0,1,2,3,4
// want: arg0 = [45, 5, 45, 5, 45, 5, 45, 5, 45, 5]
kernel void k(global int *out, global const int *delays) {
  int t = get_local_id(0), sum = 0, calls = 0;
  for (int i = 0; calls < 2; i++) {
    if (i % (delays[t] + 1) != delays[t]) continue;
    sum += sub_group_reduce_add(i + 1);
    calls++;
  }
  out[2 * t] = sum;
  out[2 * t + 1] = sub_group_non_uniform_reduce_add(1);
}
