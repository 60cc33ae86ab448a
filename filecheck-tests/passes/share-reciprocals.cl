// RUN: kopt --pipeline=spmd-opt --fp=fast %s | FileCheck %s
// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s --check-prefix=EXACT

// CHECK-LABEL: func.func @shared
// CHECK: %[[ONE_OVER:.*]] = arith.divf %cst, %arg3
// CHECK-NOT: arith.divf
// CHECK: arith.mulf %arg1, %[[ONE_OVER]]
// CHECK-NOT: arith.divf
// EXACT-LABEL: func.func @shared
// EXACT: arith.divf %arg1, %arg3
// EXACT: arith.divf %arg2, %arg3
kernel void shared(global float *out, float a, float b, float d) {
  out[0] = a / d;
  out[5] = b / d;
}

// CHECK-LABEL: func.func @before_loop
// CHECK: arith.divf
// CHECK: scf.for
// CHECK-NOT: arith.divf
kernel void before_loop(global float *data, float d, int n) {
  for (int i = 0; i < n; i++) data[5 * i] /= d;
}

// CHECK-LABEL: func.func @keep_single
// CHECK: arith.divf %arg1, %arg2
kernel void keep_single(global float *out, float a, float d) { *out = a / d; }
