// The block before a `break` or `return` belongs to its iteration. What follows the loop does not.
// RUN: expect %s
static int count() { return sub_group_non_uniform_reduce_add(1); }

// run: -cl-std=CL2.0 --kernel=after_continue --block=6 zeros:i32:6 list:i32:0,1,1,2,2,2
// want: arg0 = [16, 26, 26, 36, 36, 36]
kernel void after_continue(global int *out, global const int *keys) {
  int key = keys[get_local_id(0)], n;
  while (1) {
    if (key != sub_group_broadcast_first(key)) continue;
    n = count();
    break;
  }
  out[get_local_id(0)] = 10 * n + count();
}

// run: -cl-std=CL2.0 --kernel=returning --block=6 zeros:i32:6 list:i32:0,1,1,2,9,9
// want: arg0 = [1, 2, 2, 1, -2, -2]
static int search(int key) {
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      if (key == 2 * i + j) return count();
  return -count();
}
kernel void returning(global int *out, global const int *keys) { out[get_local_id(0)] = search(keys[get_local_id(0)]); }

// run: -cl-std=CL2.0 --kernel=in_a_macro --block=6 zeros:i32:6 list:i32:0,1,1,2,2,2
// want: arg0 = [16, 26, 26, 36, 36, 36]
#define EACH_KEY(key, n) for (;;) { if (key == sub_group_broadcast_first(key)) { n = count(); break; } }
kernel void in_a_macro(global int *out, global const int *keys) {
  int key = keys[get_local_id(0)], n;
  EACH_KEY(key, n)
  out[get_local_id(0)] = 10 * n + count();
}

// run: -cl-std=CL2.0 --kernel=after_the_loop --block=6 zeros:i32:6 list:i32:0,1,1,2,2,2
// want: arg0 = [6, 6, 6, 6, 6, 6]
kernel void after_the_loop(global int *out, global const int *keys) {
  int key = keys[get_local_id(0)];
  do {
  } while (key != sub_group_broadcast_first(key));
  out[get_local_id(0)] = count();
}
