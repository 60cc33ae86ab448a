// In OpenCL C a division by zero gives some value. It must not delete a later test of the divisor.
// RUN: expect %s
// run: --block=4 zeros:i32:4 list:i32:10,20,30,40 list:i32:2,0,3,0
// want: arg0 = [5, -7, 10, -7]
kernel void mean(global int *out, global const int *sum, global const int *count) {
  size_t i = get_global_id(0);
  int q = sum[i] / count[i];
  out[i] = count[i] == 0 ? -7 : q;
}
