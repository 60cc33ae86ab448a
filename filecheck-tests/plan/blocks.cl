// RUN: kopt --pipeline=spmd-opt --plan=plan.json %s | FileCheck %s

// Each entry gives what the interpreter gives for the plain kernel. A GPU would not choose one for so small a launch.
// RUN: launch='--kernel=reverse --grid=2 --block=128 zeros:i32:256 iota:i32:256'; ON=interp run %s $launch > want; \
// RUN:   ON="sim $GPU" run %s $launch --entry=reverse__plan1 | diff want -
// RUN: launch='--kernel=one_thread --grid=128 zeros:i32:128 iota:i32:128'; ON=interp run %s $launch > want; \
// RUN:   for n in 1 2; do ON="sim $GPU" run %s $launch --entry=one_thread__plan$n | diff want -; done
// RUN: launch='--kernel=rows --grid=1,2 --block=4,8 zeros:i32:64 iota:i32:64 16'; ON=interp run %s $launch > want; \
// RUN:   for n in 1 2; do ON="sim $GPU" run %s $launch --entry=rows__plan$n | diff want -; done

// The instances of a thread reach the barrier together, and the block stays one block.
// CHECK-LABEL: func.func @reverse__plan1(
// CHECK-SAME: instances = [4, 1, 1], regroup = false
// CHECK: spmd.vload
// CHECK: spmd.barrier
// CHECK-NOT: spmd.barrier
// CHECK: spmd.vstore
// CHECK: return
kernel void reverse(global int *out, global const int *in) {
  local int tile[128];
  int i = get_global_id(0), l = get_local_id(0);
  tile[l] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[127 - l] + get_local_size(0);
}

// CHECK-LABEL: func.func @one_thread__plan1(
// CHECK-SAME: regroup = true
// CHECK-SAME: sides = [1, 1, 1]
// CHECK: spmd.thread_id x
kernel void one_thread(global int *out, global const int *in) {
  out[get_group_id(0)] = in[get_group_id(0)] + get_num_groups(0);
}

// Threads along x would walk down the rows.
// CHECK-LABEL: func.func @rows__plan1(
// CHECK-SAME: axes = [1, 0, 2]
kernel void rows(global int *out, global const int *in, int w) {
  int row = get_global_id(0), column = get_global_id(1);
  out[row * w + column] = in[row * w + column] * row;
}
