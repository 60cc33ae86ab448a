// RUN: kopt --pipeline=import %s | FileCheck %s
// RUN: kopt --pipeline=import --mlir-print-debuginfo %s | FileCheck %s --check-prefix=PLACE
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

// CHECK-LABEL: func.func @ids
// CHECK-SAME: spmd.block_size = array<i32: 8, 4, 1>, spmd.kernel
// CHECK: spmd.global_id x
// CHECK: spmd.thread_id y
// CHECK: spmd.block_id z
// CHECK: spmd.block_dim x
// CHECK: spmd.grid_dim y
// CHECK: spmd.global_size z
// CHECK: spmd.barrier block
// PTX-LABEL: .entry ids
// PTX: .reqntid 8, 4, 1
kernel __attribute__((reqd_work_group_size(8, 4, 1))) void ids(global ulong *out) {
  // PLACE: spmd.global_id x : i64 loc([[ID:#loc[0-9]+]])
  // PLACE: [[ID]] = loc("{{.*}}ids.cl":[[@LINE+1]]:12)
  out[0] = get_global_id(0);
  out[1] = get_local_id(1);
  out[2] = get_group_id(2);
  out[3] = get_local_size(0);
  out[4] = get_num_groups(1);
  out[5] = get_global_size(2);
  barrier(CLK_GLOBAL_MEM_FENCE);
}

// Past the third axis an id is 0 and a size is 1.
// PTX-LABEL: .entry beyond
// PTX: st.global.b64 [{{.*}}], 10;
kernel void beyond(global ulong *out) { *out = get_global_id(3) + 10 * get_local_size(7) + get_global_offset(0); }

// CHECK-LABEL: func.func @computed_axis
// CHECK-DAG: spmd.thread_id x
// CHECK-DAG: spmd.thread_id y
// CHECK-DAG: spmd.thread_id z
kernel void computed_axis(global ulong *out, uint axis) { *out = get_local_id(axis); }
