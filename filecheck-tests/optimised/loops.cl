// Loops as clang writes them, through raising and unrolling.
// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s > /dev/null

// CHECK-LABEL: func.func @counted
// CHECK: [[BOUND:%.*]] = arith.subi %arg1, %c1_i32
// CHECK: scf.for %{{.*}} = %c2_i32 to [[BOUND]] step %c3_i32
kernel void counted(global int *out, int n) {
  for (int i = 2; i < n - 1; i += 3) out[i] = i;
}

// CHECK-LABEL: func.func @inclusive
// CHECK: [[BOUND:%.*]] = arith.addi %arg1, %c1_i32
// CHECK: scf.for %{{.*}} = %c0_i32 to [[BOUND]]
kernel void inclusive(global int *out, int n) {
  for (int i = 0; n >= i; i++) out[5 * i] = i;
}

// CHECK-LABEL: func.func @last_value
// CHECK: [[LAST:%[0-9]+]]{{(:2)?}} = scf.for unsigned
// CHECK: spmd.store %arg0, [[LAST]]
kernel void last_value(global uint *out, uint first, uint n) {
  uint i = first;
  for (; i < n; i++) out[i] = i;
  *out = i;
}

// CHECK-LABEL: func.func @keep_break
// CHECK: scf.while
kernel void keep_break(global int *out, int n) {
  for (int i = 0; i < n; i++) {
    if (out[i]) break;
    out[i] = i;
  }
}

// The distance between the bounds does not fit an int, yet the loop runs forty times.
// CHECK-LABEL: func.func @far_apart
// CHECK: [[COUNT:%.*]] = scf.for
// CHECK: spmd.store %arg0, [[COUNT]]
kernel void far_apart(global int *out) {
  int count = 0;
  for (int i = -2000000000; i < 2000000000; i += 100000000) count++;
  *out = count;
}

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

// CHECK-LABEL: func.func @keep_data_exit
// CHECK: scf.while
kernel void keep_data_exit(volatile global int *out) {
  for (int i = 0; i < 4 && out[i]; i++) *out = i;
}

// CHECK-LABEL: func.func @keep_pragma
// CHECK-NOT: spmd.vload
kernel void keep_pragma(global int *out, global const int *in, int n) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) sum += in[i];
  *out = sum;
}
