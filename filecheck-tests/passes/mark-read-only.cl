// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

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

// CHECK-LABEL: func.func @keep_written
// CHECK-NOT: read_only
kernel void keep_written(global int *restrict data, int i) { data[i] = atomic_inc(data + 1) + data[0]; }

// CHECK-LABEL: func.func @keep_maybe_written
// CHECK-NOT: read_only
kernel void keep_maybe_written(global int *restrict a, global int *restrict b, int i) { (i ? a : b)[i] = *a; }
