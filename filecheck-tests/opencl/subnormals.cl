// RUN: run %s --grid=1 --block=1 zeros:f32:1 | FileCheck %s --check-prefix=KEPT
// RUN: run %s --grid=1 --block=1 zeros:f32:1 -cl-denorms-are-zero 2>&1 | FileCheck %s --implicit-check-not=warning
// KEPT: bits: 64
// CHECK: bits: 0

kernel void subnormals(global float *zero) { printf("bits: %d\n", as_int(*zero + as_float(64))); }
