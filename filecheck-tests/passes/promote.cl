// RUN: kopt --pipeline=spmd-opt --fp=contract %s | FileCheck %s
// RUN: ptx %s > /dev/null

// The products go through an array, and still fuse.
// CHECK-LABEL: func.func @through_array
// CHECK-NOT: spmd.alloca
// CHECK: math.fma
kernel void through_array(global float *out, float a, float b) {
  float products[2];
  for (int k = 0; k < 2; k++) products[k] = (k ? a : b) * a;
  *out = products[0] + products[1];
}

// CHECK-LABEL: func.func @accumulators
// CHECK-NOT: spmd.alloca
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %cst, %{{.*}} = %cst{{.*}}) -> (f32, f32
// CHECK: scf.if {{.*}} -> (f32, f32)
kernel void accumulators(global float *out, global const float *in, int n) {
  float sums[2] = {0};
  for (int i = 0; i < n; i++)
    if (in[i] > 0)
      for (int k = 0; k < 2; k++) sums[k] += in[3 * i + k];
  *out = sums[0] / sums[1];
}

// CHECK-LABEL: func.func @keep_computed_index
// CHECK: spmd.alloca
kernel void keep_computed_index(global int *out, int i) {
  int own[4];
  for (int k = 0; k < 4; k++) own[k] = out[5 * k];
  *out = own[i];
}

// CHECK-LABEL: func.func @keep_overlapping
// CHECK: spmd.alloca
kernel void keep_overlapping(global int *out) {
  union { int words[2]; short halves[4]; } own;
  for (int k = 0; k < 2; k++) own.words[k] = out[5 * k];
  *out = own.halves[1];
}
