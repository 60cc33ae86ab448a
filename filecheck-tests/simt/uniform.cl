// RUN: kopt -cl-std=CL2.0 --pipeline=spmd-to-simt --chip=sm_80 %s | FileCheck %s
// RUN: ptx -cl-std=CL2.0 --chip=sm_80 %s > /dev/null

#define WHOLE_WARPS __attribute__((reqd_work_group_size(64, 1, 1)))

// CHECK-LABEL: func.func @folds
// CHECK-NOT: simt.{{shuffle|redux|ballot|any|all|match}}
// CHECK: return
kernel void folds(global int *out, int n, float x) {
  out += 8 * get_global_id(0);
  out[0] = sub_group_reduce_add(n);
  out[1] = sub_group_scan_exclusive_add(n);
  out[2] = sub_group_reduce_max(x);
  out[3] = sub_group_shuffle(n, get_local_id(0) * 3);
  out[4] = sub_group_any(n > 3);
  out[5] = sub_group_ballot(n > 3).x;
  out[6] = sub_group_non_uniform_all_equal(x);
}

// A sum of 13 equal floats rounds on the way, so it is no product.
// CHECK-LABEL: func.func @keep_float_sum
// CHECK: simt.shuffle
kernel void keep_float_sum(global float *out, float x) { out[get_global_id(0)] = sub_group_reduce_add(x); }

// CHECK-LABEL: func.func @first_warp
// CHECK-NOT: simt.ballot
// CHECK: simt.redux add[%c-1_i32]
kernel WHOLE_WARPS void first_warp(global int *out) {
  int i = get_local_id(0);
  if (i < 32) out[i] = sub_group_reduce_add(out[i]);
}

// CHECK-LABEL: func.func @equal
// CHECK: simt.match_all[%c-1_i32] %{{.*}} : i64
kernel WHOLE_WARPS void equal(global long *out) {
  out[get_local_id(0)] = sub_group_non_uniform_all_equal(out[get_local_id(0)]);
}

// CHECK-LABEL: func.func @one_atomic
// CHECK: [[TOTAL:%.*]] = simt.redux add
// CHECK: scf.if
// CHECK-NEXT: simt.atomic add %arg0, [[TOTAL]]
// CHECK-NOT: simt.warp_sync
kernel WHOLE_WARPS void one_atomic(global int *sum, global int *in) { atomic_add(sum, in[get_global_id(0)]); }

// CHECK-LABEL: func.func @tickets
// CHECK: scf.if
// CHECK-NEXT: simt.atomic add %arg0
// CHECK: simt.shuffle idx
kernel WHOLE_WARPS void tickets(global int *next, global int *out) { out[get_global_id(0)] = atomic_inc(next); }

// No lane's exchange may come before its own sum, which another lane makes.
// CHECK-LABEL: func.func @in_order
// CHECK: simt.atomic add
// CHECK: simt.warp_sync
// CHECK: simt.atomic swap
kernel void in_order(global int *sum, global int *out) {
  atomic_inc(sum);
  out[get_global_id(0)] = atomic_xchg(sum, 0);
}

// CHECK-LABEL: func.func @keep_own_addresses
// CHECK-NOT: simt.redux
// CHECK: simt.atomic add
kernel void keep_own_addresses(global int *bins, global int *in) { atomic_add(bins + in[get_global_id(0)], 2); }

// CHECK-LABEL: func.func @keep_one_lane
// CHECK-NOT: simt.{{redux|ballot}}
// CHECK: simt.atomic add
kernel void keep_one_lane(global int *sum, global int *in) {
  if (get_local_id(0) == 0) atomic_add(sum, in[get_global_id(0)]);
}

// To wait for the other lanes while holding a lock would hang.
// CHECK-LABEL: func.func @keep_lock
// CHECK-NOT: simt.{{redux|ballot}}
// CHECK: return
kernel void keep_lock(global int *lock, global int *sum) {
  while (atomic_or(lock, 1)) {}
  atomic_add(sum, get_global_id(0));
  atomic_and(lock, 0);
}
