// Each lane of a strided loop runs its own iterations, whether they fill the groups of four or not.
// RUN: expect %s
// run: --block=3 zeros:i32:3 iota:i32:300 -5
// want: arg0 = [0, 0, 0]
// run: --block=3 zeros:i32:3 iota:i32:300 1
// want: arg0 = [0, 0, 0]
// run: --block=3 zeros:i32:3 iota:i32:300 97
// want: arg0 = [192, 99, 189]
// run: --block=3 zeros:i32:3 iota:i32:300 128
// want: arg0 = [192, 196, 316]
// run: --block=3 zeros:i32:3 iota:i32:300 129
// want: arg0 = [320, 196, 316]
// run: --block=3 zeros:i32:3 iota:i32:300 290
// want: arg0 = [1440, 1450, 1431]
kernel void k(global int *sums, global const int *x, int n) {
  int id = get_local_id(0), sum = 0;
  for (int i = id < 2 ? id : 31; i < n; i += 32)
    sum += x[i];
  sums[id] = sum;
}
