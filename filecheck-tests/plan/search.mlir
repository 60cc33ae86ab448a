// RUN: kopt %s --plan-search | FileCheck %s

!ptr = !spmd.ptr<global>

// The search adds a copy with a recipe. No transformation has run, so the copy keeps the kernel's launch and code.
// CHECK-LABEL: func.func @fill__plan1(
// CHECK-SAME: spmd.align = 16
// CHECK-SAME: plan.draft = {done = [], layout = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
// CHECK-SAME: recipe = {{.*}} instances = [4, 1, 1], regroup = true
// CHECK-SAME: plan.kernel = "fill"
// CHECK: spmd.store
// CHECK-NEXT: return
func.func @fill(%out: !ptr, %x: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %p = spmd.ptradd %out, %bytes : !ptr
  spmd.store %p, %x : !ptr, f32
  return
}

// CHECK-LABEL: func.func @keep_volatile(
// CHECK-NOT: plan.draft
func.func @keep_volatile(%out: !ptr, %x: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %p = spmd.ptradd %out, %bytes : !ptr
  spmd.store %p, %x volatile : !ptr, f32
  return
}
