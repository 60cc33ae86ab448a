// RUN: kopt %s --plan-accumulate | FileCheck %s

!ptr = !spmd.ptr<global>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#draft = {done = [], layout = #same, recipe = {assumptions = [], layout = #same}}

func.func @kernel() attributes {spmd.kernel} {
  return
}

// CHECK-LABEL: func.func @disjoint(
// CHECK: [[LAST:%.*]] = scf.for {{.*}} iter_args
// CHECK: spmd.store %arg0, [[LAST]]
func.func @disjoint(%sum: !ptr {spmd.noalias}, %in: !ptr, %from: i64, %to: i64)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #draft} {
  %c4 = arith.constant 4 : i64
  scf.for %i = %from to %to step %c4 : i64 {
    %p = spmd.ptradd %in, %i : !ptr
    %x = spmd.load %p : !ptr -> i32
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %x : i32
    spmd.store %sum, %new : !ptr, i32
  }
  return
}

// An entry tests no addresses at run time.
// CHECK-LABEL: func.func @keep_may_alias(
// CHECK-NOT: iter_args
func.func @keep_may_alias(%sum: !ptr, %in: !ptr, %from: i64, %to: i64)
    attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #draft} {
  %c4 = arith.constant 4 : i64
  scf.for %i = %from to %to step %c4 : i64 {
    %p = spmd.ptradd %in, %i : !ptr
    %x = spmd.load %p : !ptr -> i32
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %x : i32
    spmd.store %sum, %new : !ptr, i32
  }
  return
}
