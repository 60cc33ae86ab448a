// RUN: kopt %s --plan-widen-loops | FileCheck %s

!ptr = !spmd.ptr<global>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#draft = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

// CHECK-LABEL: func.func @aligned(
// CHECK: scf.for {{.*}} step %c4_i32
// CHECK-COUNT-4: spmd.store
func.func @aligned(%out: !ptr {spmd.align = 16}, %n: i32)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #draft} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %c4 : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  }
  return
}

// An entry tests no alignment at run time.
// CHECK-LABEL: func.func @keep_misaligned(
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg1 step %c1_i32
func.func @keep_misaligned(%out: !ptr {spmd.align = 4}, %n: i32)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #draft} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %c4 : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  }
  return
}
