// RUN: kopt -cl-std=CL2.0 --pipeline=spmd-to-simt --chip=sm_80 %s | FileCheck %s
// RUN: ptx -cl-std=CL2.0 --chip=sm_80 %s | FileCheck %s --check-prefix=PTX --implicit-check-not=activemask

#define WHOLE_WARPS __attribute__((reqd_work_group_size(16, 4, 1)))

// The mask starts as the lanes that exist: all ones, less as many as the last warp lacks.
// CHECK-LABEL: func.func @partial_warp
// CHECK: [[LACKING:%.*]] = arith.maxsi
// CHECK: [[EXISTING:%.*]] = arith.shrui %c-1_i32, [[LACKING]]
// CHECK: simt.redux add[[[EXISTING]]]
// PTX: redux.sync.add.s32
kernel void partial_warp(global int *out) { *out = sub_group_reduce_add(*out); }

// Each arm gets its share of a ballot, and after the branch all lanes take part again.
// CHECK-LABEL: func.func @branch
// CHECK: [[TAKING:%.*]] = simt.ballot[%c-1_i32] [[CONDITION:%.*]]
// CHECK-NEXT: scf.if [[CONDITION]]
// CHECK: simt.any[[[TAKING]]]
// CHECK: } else {
// CHECK: [[OTHERS:%.*]] = arith.xori %c-1_i32, [[TAKING]]
// CHECK: simt.all[[[OTHERS]]]
// CHECK: simt.shuffle xor[%c-1_i32]
// PTX: vote.sync.any.pred
// PTX: shfl.sync.bfly.b32 {{.*}}, 31, -1;
kernel WHOLE_WARPS void branch(global int *out) {
  int x = get_local_id(0);
  x = x > 3 ? sub_group_any(x & 1) : sub_group_all(x & 2);
  *out = sub_group_shuffle_xor(x, 1);
}

// Each round narrows the mask, and the lanes that leave take part in that ballot.
// CHECK-LABEL: func.func @loop
// CHECK: scf.while ({{.*}}[[BEFORE:%arg[0-9]+]] = %c-1_i32)
// CHECK: [[STAYING:%.*]] = simt.ballot[[[BEFORE]]] [[GOES_ON:%.*]]
// CHECK-NEXT: scf.condition([[GOES_ON]]) {{.*}}, [[STAYING]] :
// CHECK: ^bb0({{.*}}, [[INSIDE:%arg[0-9]+]]: i32):
// CHECK: simt.redux add[[[INSIDE]]]
// CHECK: scf.yield {{.*}}, [[INSIDE]] :
// CHECK: simt.redux max[%c-1_i32]
kernel WHOLE_WARPS void loop(global int *out) {
  int sum = 0, x = get_local_id(0);
  for (int k = 0; k < x; k++) sum += sub_group_reduce_add(x);
  *out = sub_group_reduce_max(sum);
}

// A block that leaves a loop runs after the loop's lanes have met again.
// CHECK-LABEL: func.func @leaves_loop
// CHECK: scf.while
// CHECK-NOT: simt.ballot
// CHECK: scf.yield
// CHECK: simt.ballot[%c-1_i32] [[LEFT_EARLY:%.*]]
// CHECK: simt.redux add
kernel WHOLE_WARPS void leaves_loop(global int *out, int n) {
  for (int k = 0; k < n; k++)
    if (out[k] == get_local_id(0)) {
      *out = sub_group_reduce_add(k);
      break;
    }
}

// With a flag in place of the break, the block stays in the loop, and sees one round's lanes.
// CHECK-LABEL: func.func @leaves_by_flag
// CHECK: scf.while
// CHECK: simt.redux add
// CHECK: scf.condition
kernel WHOLE_WARPS void leaves_by_flag(global int *out) {
  bool done = false;
  for (int k = 0; !done; k++)
    if (out[k] == get_local_id(0)) {
      *out = sub_group_reduce_add(k);
      done = true;
    }
}

// CHECK-LABEL: func.func @uniform_branch
// CHECK-NOT: simt.ballot
// CHECK: simt.warp_sync[%c-1_i32]
kernel WHOLE_WARPS void uniform_branch(int n) {
  if (get_group_id(0) < n) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

// CHECK-LABEL: func.func @barriers
// CHECK-NOT: simt.ballot
// CHECK: simt.barrier aligned
// CHECK: simt.barrier{{$}}
// PTX-LABEL: .entry barriers
// PTX: bar.sync
// PTX: barrier.sync
kernel void barriers(int n) {
  if (n > 5) barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) < n) barrier(CLK_LOCAL_MEM_FENCE);
}
