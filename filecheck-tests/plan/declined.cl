// Each kernel would gain from coarsening, and could tell. The remarks in remarks/plan.cl give the reasons.
// RUN: kopt -cl-std=CL2.0 --pipeline=spmd-opt --plan=plan.json %s \
// RUN:   | FileCheck %s --implicit-check-not='instances = [{{[2-8]|1, [2-8]}}'

#define COPY out[get_global_id(0)] = in[get_global_id(0)]

// CHECK: func.func @keep_cross_lane(
kernel void keep_cross_lane(global int *out, global const int *in) {
  if (in[get_global_id(0)] > 0) COPY + sub_group_non_uniform_reduce_add(in[get_global_id(0)]);
}

// CHECK: func.func @keep_volatile(
kernel void keep_volatile(global int *out, global const int *in, volatile global int *flag) { COPY + *flag; }

// CHECK: func.func @keep_lock(
kernel void keep_lock(global int *out, global const int *in, global int *lock) {
  COPY;
  while (atomic_cmpxchg(lock, get_global_id(0), get_global_id(0) + 1) != get_global_id(0)) {}
}

// CHECK: func.func @keep_split_barrier(
kernel void keep_split_barrier(global int *out, global const int *in) {
  if (in[get_global_id(0)] == 0) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  COPY;
}

// A warp would touch four times the sectors with each load.
// CHECK: func.func @keep_gaps(
kernel void keep_gaps(global int *out, global const int *in) { out[get_global_id(0)] = in[2 * get_global_id(0)]; }
