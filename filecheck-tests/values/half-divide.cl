// half_* is within 8192 ulp over its whole range, unlike native_*.
// RUN: expect %s
// run: list:f32:2e38,2e38 zeros:i32:1
// want: arg1 = [1]
kernel void k(global const float *x, global int *close) { close[0] = fabs(half_divide(x[0], x[1]) - 1) < 1e-3f; }
