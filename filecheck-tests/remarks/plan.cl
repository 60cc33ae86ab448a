// RUN: kopt -cl-std=CL2.0 --pipeline=spmd-opt --plan=plan.json --remarks %s -o /dev/null 2>&1 | FileCheck %s

// CHECK-DAG: :[[@LINE+1]]:{{.*}} coarsened as `fill__plan1`, with 4 instances a thread, for when `out` is aligned to 16 bytes
kernel void fill(global int *out) { out[get_global_id(0)] = 1; }

kernel void cross_lane(global int *out) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not coarsened: this operation depends on which instances share a warp
  out[get_global_id(0)] = sub_group_non_uniform_all_equal(out[get_global_id(0)]);
}

kernel void lock(global int *lock) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not coarsened: this loop may spin on an atomic
  while (atomic_xchg(lock, 1)) {}
}

kernel void split_barrier(global int *data) {
  if (data[get_global_id(0)])
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} not coarsened: neighbouring instances might not reach this barrier together
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} not coarsened: a warp would touch more sectors
kernel void gaps(global int *out) { out[2 * get_global_id(0)] = 1; }
