// RUN: kopt %s --plan-reuse | FileCheck %s

!ptr = !spmd.ptr<global>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#draft = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

// The general entry is left to `spmd-reuse`.
// CHECK-LABEL: func.func @keep_general(
// CHECK: spmd.load
func.func @keep_general(%p: !ptr, %q: !ptr, %x: i32) attributes {spmd.kernel} {
  spmd.store %p, %x : !ptr, i32
  %y = spmd.load %p : !ptr -> i32
  spmd.store %q, %y : !ptr, i32
  return
}

// CHECK-LABEL: func.func @forwarded(
// CHECK-NEXT: spmd.store %arg0, %arg2
// CHECK-NEXT: spmd.store %arg1, %arg2
func.func @forwarded(%p: !ptr, %q: !ptr, %x: i32)
    attributes {spmd.kernel, plan.kernel = "keep_general", plan.draft = #draft} {
  spmd.store %p, %x : !ptr, i32
  %y = spmd.load %p : !ptr -> i32
  spmd.store %q, %y : !ptr, i32
  return
}
