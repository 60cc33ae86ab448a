// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// CHECK-LABEL: func.func @clamp_under_bound
// CHECK-NOT: arith.minsi
kernel void clamp_under_bound(global int *out, int x, int w) {
  if (x < w) *out = min(x, w - 1);
}

// CHECK-LABEL: func.func @test_in_loop
// CHECK-NOT: scf.if
kernel void test_in_loop(global int *out, int from, int n) {
  for (int i = from; i < n; i++)
    if (i >= from) out[5 * i] = 1;
}

// Multiples of four that differ do so by four.
// CHECK-LABEL: func.func @multiples
// CHECK-NOT: arith.minsi
kernel void multiples(global int *out, int x, int w) {
  if (4 * x < 4 * w) *out = min(4 * x + 3, 4 * w - 1);
}

// CHECK-LABEL: func.func @keep_one_too_far
// CHECK: arith.minsi
kernel void keep_one_too_far(global int *out, int x, int w) {
  if (x < w) *out = min(x + 1, w - 1);
}

// CHECK-LABEL: func.func @keep_after_branch
// CHECK: arith.minsi
kernel void keep_after_branch(global int *out, int x, int w) {
  if (x < w) *out = 0;
  out[7] = min(x, w - 1);
}

// As an unsigned number, x - 1 may be the largest.
// CHECK-LABEL: func.func @keep_wrapping
// CHECK: arith.minui
kernel void keep_wrapping(global uint *out, uint x, uint w) {
  if (x < w) *out = min(x - 1, w);
}
