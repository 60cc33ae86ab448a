// Under `reassoc`, `y * y` may be computed first, and overflow though `x` is zero. The pass is not blamed.
// RUN: kopt check %s --fp=fast list:f32:0,-1e30,0 | FileCheck %s
// CHECK: changes rounding, as it may: arg0[2] is NaN
kernel void k(global float *p) {
  float x = p[0], y = p[1];
  p[2] = x * y * y + (x + y);
}
