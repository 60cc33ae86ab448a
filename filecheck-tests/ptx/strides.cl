// One index with two strides gives two addresses. LLVM 22's vectoriser takes them for one.

// RUN: run %s --block=4 zeros:f32:4 iota:f32:16 | FileCheck %s
// CHECK: [0.0, 4.0, 8.0, 12.0]
kernel void strides(global float *out, global const float *x) {
  int i = get_global_id(0);
  out[i] = x[5 * i] - x[i];
}
