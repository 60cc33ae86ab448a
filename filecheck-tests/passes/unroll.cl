// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// CHECK-LABEL: func.func @halving
// CHECK-NOT: scf
// CHECK: spmd.store %arg0, %c8_i32
// CHECK-NEXT: spmd.store %arg0, %c4_i32
// CHECK-NEXT: spmd.store %arg0, %c2_i32
// CHECK-NEXT: spmd.store %arg0, %c1_i32
// CHECK-NEXT: return
kernel void halving(volatile global int *out) {
  for (int s = 8; s > 0; s /= 2) *out = s;
}

// The inner bound is constant only once the outer loop is gone.
// CHECK-LABEL: func.func @triangle
// CHECK-NOT: scf
// CHECK: spmd.store %arg0, %c10_i32
// CHECK-NEXT: spmd.store %arg0, %c20_i32
// CHECK-NEXT: spmd.store %arg0, %c21_i32
// CHECK-NEXT: return
kernel void triangle(volatile global int *out) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < i; j++) *out = 10 * i + j;
}

// CHECK-LABEL: func.func @wrapping
// CHECK: spmd.store %arg0, %c254_i32
// CHECK-NEXT: spmd.store %arg0, %c255_i32
// CHECK-NEXT: spmd.store %arg0, %c0_i32
// CHECK-NEXT: return
kernel void wrapping(volatile global int *out) {
  for (uchar i = 254; i != 1; i++) *out = i;
}

// CHECK-LABEL: func.func @keep_long
// CHECK: scf.for
kernel void keep_long(volatile global int *out) {
  for (int i = 0; i < 33; i++) *out = i;
}

// CHECK-LABEL: func.func @keep_data_exit
// CHECK: scf.while
kernel void keep_data_exit(volatile global int *out) {
  for (int i = 0; i < 4 && out[i]; i++) *out = i;
}
