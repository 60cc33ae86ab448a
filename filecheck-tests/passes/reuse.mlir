// RUN: kopt %s --spmd-reuse | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @store_to_load(
// CHECK-NEXT: [[SQUARE:%.*]] = arith.muli %arg1, %arg1
// CHECK-NEXT: spmd.store %arg0, [[SQUARE]]
// CHECK-NEXT: return
func.func @store_to_load(%p: !ptr, %x: i32) {
  spmd.store %p, %x : !ptr, i32
  %y = spmd.load %p : !ptr -> i32
  %square = arith.muli %y, %y : i32
  spmd.store %p, %square : !ptr, i32
  return
}

// CHECK-LABEL: func.func @into_branch(
// CHECK-NEXT: [[X:%.*]] = spmd.load %arg1
// CHECK: scf.if
// CHECK-NEXT: spmd.store %arg0, [[X]]
func.func @into_branch(%out: !ptr, %in: !ptr, %limit: i32) {
  %x = spmd.load %in : !ptr -> i32
  %wanted = arith.cmpi sgt, %x, %limit : i32
  scf.if %wanted {
    %again = spmd.load %in : !ptr -> i32
    spmd.store %out, %again : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @one_base(
// CHECK: [[BASE:%.*]] = spmd.ptradd %arg0
// CHECK: spmd.ptradd [[BASE]], %c400_i64
func.func @one_base(%in: !ptr, %x: i64, %y: i64) -> (i32, i32) {
  %c400 = arith.constant 400 : i64
  %near = arith.addi %x, %y : i64
  %shifted = arith.addi %x, %c400 : i64
  %far = arith.addi %shifted, %y : i64
  %p = spmd.ptradd %in, %near : !ptr
  %a = spmd.load %p : !ptr -> i32
  %q = spmd.ptradd %in, %far : !ptr
  %b = spmd.load %q : !ptr -> i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: func.func @keep_after_alias(
// CHECK: scf.if
// CHECK-NEXT: spmd.store
// CHECK-NEXT: spmd.load
func.func @keep_after_alias(%p: !ptr, %other: !ptr, %c: i1, %y: i32) -> i32 {
  %x = spmd.load %p : !ptr -> i32
  %result = scf.if %c -> i32 {
    spmd.store %other, %y : !ptr, i32
    %again = spmd.load %p : !ptr -> i32
    scf.yield %again : i32
  } else {
    scf.yield %x : i32
  }
  return %result : i32
}

// A later iteration may read what an earlier one stored.
// CHECK-LABEL: func.func @keep_in_loop(
// CHECK: scf.for
// CHECK-NEXT: spmd.load
func.func @keep_in_loop(%p: !ptr, %other: !ptr, %from: i32, %to: i32, %step: i32) {
  spmd.store %p, %from : !ptr, i32
  scf.for %i = %from to %to step %step : i32 {
    %x = spmd.load %p : !ptr -> i32
    %sum = arith.addi %x, %i : i32
    spmd.store %other, %sum : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_after_branch(
// CHECK: spmd.load
func.func @keep_after_branch(%p: !ptr, %other: !ptr, %c: i1, %x: i32, %y: i32) -> i32 {
  spmd.store %p, %x : !ptr, i32
  scf.if %c {
    spmd.store %other, %y : !ptr, i32
  }
  %result = spmd.load %p : !ptr -> i32
  return %result : i32
}

// CHECK-LABEL: func.func @keep_across_barrier(
// CHECK-NEXT: spmd.store
// CHECK-NEXT: spmd.barrier
// CHECK-NEXT: spmd.load
func.func @keep_across_barrier(%p: !ptr, %x: i32) -> i32 {
  spmd.store %p, %x : !ptr, i32
  spmd.barrier block
  %y = spmd.load %p : !ptr -> i32
  spmd.store %p, %x : !ptr, i32
  return %y : i32
}

// CHECK-LABEL: func.func @keep_volatile(
// CHECK-NEXT: spmd.store
// CHECK-NEXT: spmd.load
// CHECK-NEXT: spmd.store
func.func @keep_volatile(%p: !ptr, %x: i32) {
  spmd.store %p, %x volatile : !ptr, i32
  %y = spmd.load %p volatile : !ptr -> i32
  spmd.store %p, %y volatile : !ptr, i32
  return
}
