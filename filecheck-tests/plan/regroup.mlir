// RUN: kopt %s --plan-regroup | FileCheck %s

#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#swap = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [1, 0, 2], instances = [1, 1, 1], regroup = false}}}
#free = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = true}}}
#keep = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

// CHECK-LABEL: func.func @interchange(
// CHECK-SAME: plan.entry = {axes = [1, 0, 2]
// CHECK-SAME: spmd.block_size = array<i32: 8, 4, 1>
// CHECK-NEXT: spmd.global_id y
// CHECK-NEXT: spmd.global_id x
// CHECK-NEXT: spmd.global_id z
func.func @interchange()
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #swap, spmd.block_size = array<i32: 4, 8, 1>} {
  %x = spmd.global_id x : i32
  %y = spmd.global_id y : i32
  %z = spmd.global_id z : i32
  return
}

// Each block of one instance becomes a thread.
// CHECK-LABEL: func.func @one_thread_blocks(
// CHECK-SAME: plan.entry = {{.*}} regroup = true
// CHECK-NOT: spmd.block_size
// CHECK: spmd.global_id x
// CHECK-NEXT: spmd.global_size x
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: arith.constant 1
func.func @one_thread_blocks()
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #free, spmd.block_size = array<i32: 1, 1, 1>} {
  %block = spmd.block_id x : i32
  %blocks = spmd.grid_dim x : i32
  %thread = spmd.thread_id x : i32
  %threads = spmd.block_dim x : i32
  return
}

// CHECK-LABEL: func.func @keep_blocks(
// CHECK-NEXT: spmd.block_id x
func.func @keep_blocks() attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #keep} {
  %block = spmd.block_id x : i32
  return
}
