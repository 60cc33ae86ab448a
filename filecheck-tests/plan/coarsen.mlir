// RUN: kopt %s --plan-coarsen | FileCheck %s

!ptr = !spmd.ptr<global>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#two = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [0, 1, 2], instances = [2, 1, 1], regroup = true}}}
#one = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

// The instances share the product, which is the same in both.
// CHECK-LABEL: func.func @interleaved(
// CHECK-SAME: plan.entry = {axes = [0, 1, 2], instances = [2, 1, 1]
// CHECK: [[SQUARE:%.*]] = arith.mulf
// CHECK-NOT: arith.mulf
// CHECK-COUNT-2: spmd.store %{{.*}}, [[SQUARE]]
// CHECK-NEXT: return
func.func @interleaved(%out: !ptr, %x: f32) attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #two} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %p = spmd.ptradd %out, %bytes : !ptr
  %square = arith.mulf %x, %x : f32
  spmd.store %p, %square : !ptr, f32
  return
}

// If only some of a thread's instances pass the bounds check, the thread takes a scalar fallback.
// CHECK-LABEL: func.func @bounds_check(
// CHECK: scf.if
// CHECK-COUNT-2: spmd.store
// CHECK-NEXT: } else {
// CHECK: scf.for
// CHECK: spmd.store
func.func @bounds_check(%out: !ptr, %n: i64, %x: f32)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #two} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %inside = arith.cmpi slt, %id, %n : i64
  scf.if %inside {
    %bytes = arith.muli %id, %c4 : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %x : !ptr, f32
  }
  return
}

// CHECK-LABEL: func.func @keep_one_instance(
// CHECK: spmd.store
// CHECK-NEXT: return
func.func @keep_one_instance(%out: !ptr) attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #one} {
  %id = spmd.global_id x : i64
  spmd.store %out, %id : !ptr, i64
  return
}
