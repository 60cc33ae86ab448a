// RUN: kopt --spmd-saturate --cse %s | FileCheck %s

// CHECK-LABEL: func.func @neighbours(
// CHECK: [[BASE:%.*]] = spmd.ptradd %arg0
// CHECK-NEXT: spmd.ptradd [[BASE]], %c4_i64
func.func @neighbours(%p: !spmd.ptr<global>, %i: i32) -> (!spmd.ptr<global>, !spmd.ptr<global>) {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i64
  %next = arith.addi %i, %one overflow<nsw> : i32
  %wide = arith.extsi %i : i32 to i64
  %wide_next = arith.extsi %next : i32 to i64
  %bytes = arith.muli %wide, %four : i64
  %bytes_next = arith.muli %wide_next, %four : i64
  %a = spmd.ptradd %p, %bytes : !spmd.ptr<global>
  %b = spmd.ptradd %p, %bytes_next : !spmd.ptr<global>
  return %a, %b : !spmd.ptr<global>, !spmd.ptr<global>
}

// CHECK-LABEL: func.func @keep_signed_wrap(
// CHECK-COUNT-2: spmd.ptradd %arg0
func.func @keep_signed_wrap(%p: !spmd.ptr<global>, %i: i32) -> (!spmd.ptr<global>, !spmd.ptr<global>) {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i64
  %next = arith.addi %i, %one : i32
  %wide = arith.extsi %i : i32 to i64
  %wide_next = arith.extsi %next : i32 to i64
  %bytes = arith.muli %wide, %four : i64
  %bytes_next = arith.muli %wide_next, %four : i64
  %a = spmd.ptradd %p, %bytes : !spmd.ptr<global>
  %b = spmd.ptradd %p, %bytes_next : !spmd.ptr<global>
  return %a, %b : !spmd.ptr<global>, !spmd.ptr<global>
}

// CHECK-LABEL: func.func @keep_unsigned_wrap(
// CHECK-COUNT-2: spmd.ptradd %arg0
func.func @keep_unsigned_wrap(%p: !spmd.ptr<global>, %i: i32) -> (!spmd.ptr<global>, !spmd.ptr<global>) {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i64
  %next = arith.addi %i, %one overflow<nsw> : i32
  %wide = arith.extui %i : i32 to i64
  %wide_next = arith.extui %next : i32 to i64
  %bytes = arith.muli %wide, %four : i64
  %bytes_next = arith.muli %wide_next, %four : i64
  %a = spmd.ptradd %p, %bytes : !spmd.ptr<global>
  %b = spmd.ptradd %p, %bytes_next : !spmd.ptr<global>
  return %a, %b : !spmd.ptr<global>, !spmd.ptr<global>
}

// CHECK-LABEL: func.func @there_and_back(
// CHECK-NEXT: return %arg0
func.func @there_and_back(%p: !spmd.ptr<global>) -> !spmd.ptr<global> {
  %on = arith.constant 12 : i64
  %back = arith.constant -12 : i64
  %a = spmd.ptradd %p, %on : !spmd.ptr<global>
  %b = spmd.ptradd %a, %back : !spmd.ptr<global>
  %c = spmd.cast %b : !spmd.ptr<global> to !spmd.ptr<generic>
  %d = spmd.cast %c : !spmd.ptr<generic> to !spmd.ptr<global>
  return %d : !spmd.ptr<global>
}
