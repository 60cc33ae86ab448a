// RUN: kopt --pipeline=spmd-opt --fp=fast %s | FileCheck %s
// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s --check-prefix=ORDERED

// CHECK-LABEL: func.func @chain
// CHECK-NOT: arith.mulf
// CHECK-COUNT-4: math.fma
// CHECK-NEXT: spmd.store
// ORDERED-LABEL: func.func @chain
// ORDERED: arith.mulf
// ORDERED: arith.subf
kernel void chain(global float *out, float4 a, float4 b, float bias) {
  *out = bias - ((a.x * b.x + a.y * b.y) + (a.z * b.z - a.w * b.w));
}
