// A sub-group call before `break` sees only that round's lanes.
// RUN: expect %s
// run: -cl-std=CL2.0 --block=32 zeros:i32:4 iota:i32:32
// want: arg0 = [8, 8, 8, 8]
kernel void histogram(global int *bins, global const int *in) {
  int key = in[get_global_id(0)] % 4;
  for (;;)
    if (key == sub_group_broadcast_first(key)) {
      int n = sub_group_non_uniform_reduce_add(1);
      if (sub_group_elect()) atomic_add(&bins[key], n);
      break;
    }
}
