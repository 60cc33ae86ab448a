// RUN: kopt %s --spmd-walk-pointers | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @column(
// CHECK: scf.for {{.*}} iter_args([[P:%.*]] = %{{.*}}) -> (!spmd.ptr<global>)
// CHECK-NEXT: spmd.store [[P]]
// CHECK-NEXT: [[NEXT:%.*]] = spmd.ptradd [[P]]
// CHECK-NEXT: scf.yield [[NEXT]]
func.func @column(%out: !ptr, %pitch: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %y = %c0 to %n step %c1 : i32 {
    %offset = arith.muli %y, %pitch overflow<nsw> : i32
    %bytes = arith.extsi %offset : i32 to i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %y : !ptr, i32
  }
  return
}

// The offset may wrap, and a pointer would not.
// CHECK-LABEL: func.func @keep_wrapping(
// CHECK-NOT: iter_args
func.func @keep_wrapping(%out: !ptr, %pitch: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %y = %c0 to %n step %c1 : i32 {
    %offset = arith.muli %y, %pitch : i32
    %bytes = arith.extsi %offset : i32 to i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %y : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_square(
// CHECK-NOT: iter_args
func.func @keep_square(%out: !ptr, %pitch: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %y = %c0 to %n step %c1 : i32 {
    %offset = arith.muli %y, %y overflow<nsw> : i32
    %bytes = arith.extsi %offset : i32 to i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %y : !ptr, i32
  }
  return
}
