// RUN: kopt %s --plan-launch-bounds | FileCheck %s

#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#four = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [0, 1, 2], instances = [4, 1, 1], regroup = false}}}
#free = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [0, 1, 2], instances = [4, 1, 1], regroup = true}}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

func.func @limited() attributes {spmd.kernel, spmd.max_block_size = 256, spmd.min_blocks = 2} {
  return
}

// A block of 1,024 instances has 256 threads.
// CHECK-LABEL: func.func @largest_block(
// CHECK-SAME: spmd.max_block_size = 256 : i64}
func.func @largest_block() attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #four} {
  return
}

// CHECK-LABEL: func.func @declared_limits(
// CHECK-SAME: spmd.max_block_size = 64 : i64, spmd.min_blocks = 2
func.func @declared_limits() attributes {spmd.kernel, plan.kernel = "limited", plan.draft = #four} {
  return
}

// The limits are on the kernel's blocks, which regrouping replaces.
// CHECK-LABEL: func.func @keep_regrouped(
// CHECK-NOT: spmd.{{max_block_size|min_blocks}}
func.func @keep_regrouped() attributes {spmd.kernel, plan.kernel = "limited", plan.draft = #free} {
  return
}
