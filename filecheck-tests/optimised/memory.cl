// Accesses that improve only if several passes work together.
// RUN: kopt --pipeline=spmd-opt --fp=contract %s | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

#define INTS(p) ((global int *)(p))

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

// The two may be one buffer, but lane k of one can only be lane k of the other.
// CHECK-LABEL: func.func @same_residue
// CHECK: spmd.vload {{.*}} vector<4xi32>
// CHECK: spmd.vstore {{.*}} vector<4xi32>
kernel void same_residue(global int4 *out, global int4 *in) {
  for (int k = 0; k < 4; k++) INTS(out)[k] = INTS(in)[k] + 1;
}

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

// CHECK-LABEL: func.func @no_rest
// CHECK: scf.for {{.*}} step %c4_i32
// CHECK: spmd.vstore
// CHECK-NOT: scf.for
kernel void no_rest(global int4 *out, int n) {
  for (int i = 0; i < 4 * n; i++) ((global int *)out)[i] = i;
}

// The test of alignment takes the address, so LLVM alone would not see it.
// CHECK-LABEL: func.func @marked
// CHECK: spmd.vload {{.*}} read_only
// PTX-LABEL: .entry marked
// PTX: ld.global.nc.v4
kernel void marked(global float4 *out, global const float *restrict in) { *out = vload4(get_global_id(0), in); }

// PTX-LABEL: .entry keep_without_restrict
// PTX-NOT: ld.global.nc
// CHECK-LABEL: func.func @keep_without_restrict
// CHECK-NOT: read_only
kernel void keep_without_restrict(global float *out, global const float *in) { *out = *in; }
