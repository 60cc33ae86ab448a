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

// The rounds would share nothing: each holds a loop of its own, or waits at a barrier.
// CHECK-LABEL: func.func @keep_around_loop
// CHECK: scf.for {{.*}} to %c4_i32
kernel void keep_around_loop(global int *out, int n) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < n; j++) out[j * j + i]++;
}

// CHECK-LABEL: func.func @keep_barriers
// CHECK: scf.for {{.*}} to %c16_i32
kernel void keep_barriers(local int *data) {
  for (int i = 0; i < 16; i++) {
    data[get_local_id(0) ^ i]++;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
