// A constant that is out of range converts as it would at run time: it saturates.
// RUN: expect %s
// run: zeros:i32:1 list:i32:8,5,7,6 4
// want: arg0 = [5]
kernel void least(global int *out, global const int *a, int n) {
  int best = INFINITY;
  for (int k = 0; k < n; k++) best = min(best, a[k]);
  out[0] = best;
}
