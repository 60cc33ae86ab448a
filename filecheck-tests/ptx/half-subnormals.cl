// Fast math keeps the subnormals of half, which are numbers of everyday size.

// RUN: run %s --fp=fast --block=1 list:f16:0.00390625 | FileCheck %s
// CHECK: [1.52{{[0-9]*}}e-5]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void square(global half *x) { *x *= *x; }
