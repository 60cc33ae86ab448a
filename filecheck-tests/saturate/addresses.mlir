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

// The constant only fills low bits that are zero, so the sum cannot wrap.
// CHECK-LABEL: func.func @low_addend(
// CHECK: [[BASE:%.*]] = spmd.ptradd %arg0
// CHECK: spmd.ptradd [[BASE]], %c3_i64
func.func @low_addend(%p: !spmd.ptr<global>, %i: i32) -> (!spmd.ptr<global>, !spmd.ptr<global>) {
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %first = arith.muli %i, %four : i32
  %next = arith.addi %first, %three : i32
  %wide = arith.extui %first : i32 to i64
  %wide_next = arith.extui %next : i32 to i64
  %a = spmd.ptradd %p, %wide : !spmd.ptr<global>
  %b = spmd.ptradd %p, %wide_next : !spmd.ptr<global>
  return %a, %b : !spmd.ptr<global>, !spmd.ptr<global>
}

// CHECK-LABEL: func.func @keep_carry(
// CHECK-COUNT-2: spmd.ptradd %arg0
func.func @keep_carry(%p: !spmd.ptr<global>, %i: i32) -> (!spmd.ptr<global>, !spmd.ptr<global>) {
  %four = arith.constant 4 : i32
  %first = arith.muli %i, %four : i32
  %next = arith.addi %first, %four : i32
  %wide = arith.extui %first : i32 to i64
  %wide_next = arith.extui %next : i32 to i64
  %a = spmd.ptradd %p, %wide : !spmd.ptr<global>
  %b = spmd.ptradd %p, %wide_next : !spmd.ptr<global>
  return %a, %b : !spmd.ptr<global>, !spmd.ptr<global>
}

// Constant offsets add up, and are neither split nor reordered.
// CHECK-LABEL: func.func @keep_constants_together(
// CHECK-NEXT: arith.constant 20
// CHECK-NEXT: spmd.ptradd %arg0, %c20_i64
// CHECK-NEXT: return
func.func @keep_constants_together(%p: !spmd.ptr<global>) -> !spmd.ptr<global> {
  %four = arith.constant 4 : i64
  %eight = arith.constant 8 : i64
  %twelve = arith.addi %four, %eight : i64
  %a = spmd.ptradd %p, %eight : !spmd.ptr<global>
  %b = spmd.ptradd %a, %twelve : !spmd.ptr<global>
  return %b : !spmd.ptr<global>
}

// Only an i64 can be an offset. In each of the rest, moving the constant outward would save an operation.
// CHECK-LABEL: func.func @keep_narrow_scaled_addend(
// CHECK-COUNT-2: arith.muli
func.func @keep_narrow_scaled_addend(%i: i32) -> (i32, i32) {
  %three = arith.constant 3 : i32
  %next = arith.addi %i, %three : i32
  %a = arith.muli %i, %three : i32
  %b = arith.muli %next, %three : i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: func.func @keep_narrow_factor(
// CHECK-COUNT-2: arith.muli
func.func @keep_narrow_factor(%i: i16) -> i32 {
  %three = arith.constant 3 : i16
  %five = arith.constant 5 : i32
  %a = arith.muli %i, %three overflow<nsw> : i16
  %wide = arith.extsi %a : i16 to i32
  %b = arith.muli %wide, %five : i32
  return %b : i32
}

// CHECK-LABEL: func.func @keep_narrow_addends(
// CHECK-COUNT-3: arith.addi {{.*}} : i16
func.func @keep_narrow_addends(%i: i16) -> (i32, i32, i32) {
  %one = arith.constant 1 : i16
  %four = arith.constant 4 : i16
  %five = arith.constant 5 : i32
  %signed = arith.addi %i, %one overflow<nsw> : i16
  %a = arith.extsi %signed : i16 to i32
  %b = arith.addi %a, %five : i32
  %unsigned = arith.addi %i, %four overflow<nuw> : i16
  %c = arith.extui %unsigned : i16 to i32
  %d = arith.addi %c, %five : i32
  %multiple = arith.muli %i, %four : i16
  %low = arith.addi %multiple, %one : i16
  %e = arith.extui %low : i16 to i32
  %f = arith.addi %e, %five : i32
  return %b, %d, %f : i32, i32, i32
}
