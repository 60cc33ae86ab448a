// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// The same bits as the tree in memory, in a block that fits and in one that is too narrow for the shuffles.
// RUN: run %s --no-plan --kernel=sum --block=64 zeros:f32:1 random:f32:64
// RUN: run %s --no-plan --kernel=all_read --block=64 zeros:f32:64 random:f32:64
// RUN: run %s --no-plan --kernel=any_block --block=24 zeros:f32:1 iota:f32:64 | FileCheck %s --check-prefix=NARROW
// NARROW: 1540

#define FIXED __attribute__((reqd_work_group_size(64, 1, 1)))
#define TREE(step)                 \
  for (int s = 32; s > 0; s /= 2) { \
    barrier(CLK_LOCAL_MEM_FENCE);  \
    if (l < s) step;               \
  }

// CHECK-LABEL: func.func @sum
// CHECK: spmd.barrier
// CHECK-NOT: spmd.barrier
// CHECK-COUNT-5: spmd.shuffle
// CHECK-NOT: spmd.barrier
FIXED kernel void sum(global float *out, global const float *in) {
  local float t[64];
  int l = get_local_id(0);
  t[l] = in[l];
  TREE(t[l] += t[l + s])
  if (l == 0) *out = t[0];
}

// CHECK-LABEL: func.func @integers
// CHECK-NOT: spmd.shuffle
// CHECK: spmd.reduce
// CHECK-NOT: spmd.shuffle
FIXED kernel void integers(global int *out, global const int *in) {
  local int t[64];
  int l = get_local_id(0);
  t[l] = in[l];
  TREE(t[l] = max(t[l], t[l + s]))
  if (l == 0) *out = t[0];
}

// The partial sums that the levels leave behind are stored too.
// CHECK-LABEL: func.func @all_read
// CHECK: spmd.shuffle
// CHECK: arith.select
// CHECK: spmd.barrier
FIXED kernel void all_read(global float *out, global const float *in) {
  local float t[64];
  int l = get_local_id(0);
  t[l] = in[l];
  TREE(t[l] -= t[l + s])
  barrier(CLK_LOCAL_MEM_FENCE);
  out[l] = t[l];
}

// CHECK-LABEL: func.func @any_block
// CHECK: spmd.shuffle
// CHECK: } else {
// CHECK-COUNT-5: spmd.barrier
kernel void any_block(global float *out, global const float *in) {
  local float t[64];
  int l = get_local_id(0);
  for (int i = l; i < 64; i += get_local_size(0)) t[i] = in[i];
  TREE(t[l] += t[l + s])
  if (l == 0) *out = t[0];
}
