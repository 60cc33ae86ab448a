// RUN: kopt %s --plan-fold | FileCheck %s

!ptr = !spmd.ptr<global>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#one_block = {done = [], layout = #same, recipe = {block = [4, 1, 1], assumptions = [], layout = #same}}
#any_block = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

// CHECK-LABEL: func.func @known_block(
// CHECK-SAME: done = ["plan-fold"]
// CHECK-NOT: scf.for
// CHECK-COUNT-4: spmd.store
// CHECK-NOT: spmd.store
func.func @known_block(%out: !ptr)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #one_block, spmd.block_size = array<i32: 4, 1, 1>} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %width = spmd.block_dim x : i32
  scf.for %i = %c0 to %width step %c1 : i32 {
    spmd.store %out, %i volatile : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_any_block(
// CHECK: spmd.block_dim
// CHECK: scf.for
func.func @keep_any_block(%out: !ptr) attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #any_block} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %width = spmd.block_dim x : i32
  scf.for %i = %c0 to %width step %c1 : i32 {
    spmd.store %out, %i volatile : !ptr, i32
  }
  return
}
