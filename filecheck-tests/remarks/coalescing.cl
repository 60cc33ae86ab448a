// RUN: kopt --pipeline=spmd-opt --remarks %s -o /dev/null 2> remarks
// RUN: FileCheck %s --input-file=remarks --implicit-check-not='not merged'

// The copy for misaligned buffers is no miss.
// CHECK-DAG: :[[@LINE+3]]:{{.*}} runs a copy with wide accesses if `out` is aligned to 16 bytes, `in` is aligned to 16 bytes
// CHECK-DAG: :[[@LINE+2]]:{{.*}} coalesced 4 elements of `in` into one 16-byte load
// CHECK-DAG: :[[@LINE+1]]:{{.*}} coalesced 4 elements of `out` into one 16-byte store
kernel void merged(global float *out, global const float *in) { vstore4(vload4(get_global_id(0), in), 0, out); }

kernel void partly(global float *out, global const float *in) {
  // CHECK-DAG: 4 adjacent loads of `in` are merged only in part: this store may alias; mark `out` restrict
  out[0] = 2 * in[2];
  out[1] = 2 * in[1];
  out[2] = 2 * in[0];
  out[3] = in[3];
}

kernel void aliasing(global float *out, global const float *in) {
  int j = get_global_id(0);
  float first = in[0];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} 2 adjacent loads of `in` are not merged: this store may alias; mark `out` restrict
  out[j] = first;
  out[j + 7] = in[1];
}

kernel void cured(global float *restrict out, global const float *in) {
  int j = get_global_id(0);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} coalesced 2 elements of `in`
  float first = in[0];
  out[j] = first;
  out[j + 7] = in[1];
}

kernel void neighbours(global float *out, global const float *in) {
  int i = get_global_id(0);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not merged: their place in `in` is only known to be a multiple of 4 bytes{{.*}} --plan
  *out = in[i] + in[i + 1];
}

kernel void chosen(global float *out, global const ulong *table) {
  global const float *row = (global const float *)*table;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not merged: alignment of this pointer is unknown beyond 4 bytes; access it through
  *out = row[0] + row[1];
}

kernel void straddling(global float *out, global const float *in) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not merged: they fill no aligned 8 bytes; start them at a multiple of 8 bytes
  *out = in[1] + in[2];
}

kernel void across_barrier(global float *out, global const float *in) {
  float first = in[0];
  barrier(CLK_GLOBAL_MEM_FENCE);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not merged: no access may cross the barrier at line [[@LINE-1]]
  *out = first + in[1];
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} not merged: they are volatile
kernel void ordered(global float *out, volatile global float *in) { *out = in[0] + in[1]; }
