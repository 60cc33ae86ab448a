// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s > /dev/null

// Only `in` is tested, and only for the 8 bytes that help. The other arm keeps the scalar loads.
// CHECK-LABEL: func.func @pairs
// CHECK-NOT: spmd.ptr_to_int %arg0
// CHECK: spmd.ptr_to_int %arg1
// CHECK: arith.andi %{{.*}}, %c7_i32
// CHECK: scf.if
// CHECK-NEXT: spmd.assume %arg1 multiple_of 8
// CHECK: spmd.vload %{{.*}} align 8 : !spmd.ptr<global> -> vector<2xf32>
// CHECK: } else {
// CHECK-NOT: spmd.vload
// CHECK-COUNT-2: spmd.load
kernel void pairs(global float *out, global const float *in) {
  int i = get_global_id(0);
  out[i] = in[2 * i] - in[2 * i + 1];
}

// The test stands outside the loop, and the fact reaches a pointer that was computed before it.
// CHECK-LABEL: func.func @in_loop
// CHECK: spmd.assume %arg1 multiple_of 16
// CHECK: scf.for
// CHECK: spmd.vload %{{.*}} align 16
// CHECK: } else {
// CHECK: scf.for
kernel void in_loop(global float *out, global const float *in, int n) {
  global const float *row = in + 64 * get_global_id(0);
  if (n > 100) {
    float sum = 0;
    for (int i = 0; i < n; i += 4) sum += row[i] * row[i + 1] + row[i + 2] * row[i + 3];
    *out = sum;
  }
}

// Rows are aligned only if their length is a multiple of four.
// CHECK-LABEL: func.func @rows
// CHECK-DAG: spmd.assume %arg2 multiple_of 4
// CHECK-DAG: spmd.assume %arg1 multiple_of 16
// CHECK: spmd.vload %{{.*}} align 16
kernel void rows(global float4 *out, global const float *in, int columns) {
  int x = get_global_id(0), y = get_global_id(1);
  *out = vload4(x, in + y * columns);
}

// CHECK-LABEL: func.func @keep_aligned_already
// CHECK-NOT: scf.if
// CHECK: spmd.vload %{{.*}} align 16
kernel void keep_aligned_already(global float *out, global const float4 *in) {
  global const float *p = (global const float *)in;
  *out = p[0] + p[1] + p[2] + p[3];
}

// Alignment would differ from thread to thread.
// CHECK-LABEL: func.func @keep_neighbours
// CHECK-NOT: spmd.assume
// CHECK-NOT: spmd.vload
kernel void keep_neighbours(global float *out, global const float *in) {
  int i = get_global_id(0);
  out[i] = in[i] + in[i + 1];
}

// One load fewer is not worth a second copy of the loop.
// CHECK-LABEL: func.func @keep_small_gain
// CHECK-NOT: spmd.assume
kernel void keep_small_gain(global float *out, global const float *in, int n) {
  float x = in[0] - in[1];
  for (int i = 0; i < n; i++) x = sin(x);
  *out = x;
}
