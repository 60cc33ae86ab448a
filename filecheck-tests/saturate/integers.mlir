// RUN: kopt --spmd-saturate --cse %s | FileCheck %s

// CHECK-LABEL: func.func @cancels(
// CHECK-NEXT: return %arg0
func.func @cancels(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = arith.addi %y, %x : i32
  %b = arith.subi %a, %y : i32
  %c = arith.muli %b, %one : i32
  %d = arith.shli %c, %zero : i32
  %e = arith.subi %y, %y : i32
  %f = arith.addi %e, %d : i32
  return %f : i32
}

// CHECK-LABEL: func.func @gathers(
// CHECK: arith.addi %arg0, %c-2_i32 : i32
// CHECK: arith.muli %arg0, %c15_i32 overflow<nsw>
func.func @gathers(%x: i32) -> (i32, i32) {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %a = arith.addi %x, %three overflow<nsw> : i32
  %b = arith.subi %a, %five : i32
  %c = arith.muli %x, %three overflow<nsw> : i32
  %d = arith.muli %five, %c overflow<nsw> : i32
  return %b, %d : i32, i32
}

// 100 + 100 does not fit, so the sum loses its flag.
// CHECK-LABEL: func.func @keep_overflow_defined(
// CHECK: arith.addi %arg0, %c-56_i8 : i8
func.func @keep_overflow_defined(%x: i8) -> i8 {
  %c = arith.constant 100 : i8
  %a = arith.addi %x, %c overflow<nsw> : i8
  %b = arith.addi %a, %c overflow<nsw> : i8
  return %b : i8
}

// CHECK-LABEL: func.func @narrows(
// CHECK-NOT: i64
// CHECK: spmd.global_id y : i32
// CHECK-NOT: i64
// CHECK: return
func.func @narrows(%n: i32) -> i32 {
  %id = spmd.global_id y : i64
  %four = arith.constant 4 : i64
  %wide = arith.extsi %n : i32 to i64
  %a = arith.muli %id, %four : i64
  %b = arith.addi %a, %wide : i64
  %c = arith.trunci %b : i64 to i32
  return %c : i32
}

// CHECK-LABEL: func.func @keep_long_shift(
// CHECK: arith.shrui %arg0, %c32_i64
func.func @keep_long_shift(%x: i64) -> i32 {
  %by = arith.constant 32 : i64
  %a = arith.shrui %x, %by : i64
  %b = arith.trunci %a : i64 to i32
  return %b : i32
}

// CHECK-LABEL: func.func @divides(
// CHECK: arith.andi %arg0, %c7_i32
// CHECK: arith.shrui %{{.*}}, %c3_i32
func.func @divides(%x: i32) -> (i32, i32) {
  %eight = arith.constant 8 : i32
  %lane = spmd.lane_id
  %a = arith.remui %x, %eight : i32
  %b = arith.divsi %lane, %eight : i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: func.func @keep_negative_dividend(
// CHECK: arith.divsi
// CHECK: arith.remsi
// CHECK: arith.divui
func.func @keep_negative_dividend(%x: i32) -> (i32, i32, i32) {
  %eight = arith.constant 8 : i32
  %six = arith.constant 6 : i32
  %a = arith.divsi %x, %eight : i32
  %b = arith.remsi %x, %eight : i32
  %c = arith.divui %x, %six : i32
  return %a, %b, %c : i32, i32, i32
}

// CHECK-LABEL: func.func @keep_lost_bits(
// CHECK: arith.trunci
// CHECK: arith.extsi
func.func @keep_lost_bits(%x: i64) -> i64 {
  %a = arith.trunci %x : i64 to i32
  %b = arith.extsi %a : i32 to i64
  return %b : i64
}

// CHECK-LABEL: func.func @ranges(
// CHECK: [[LANE:%.*]] = spmd.lane_id
// CHECK: [[LEAST:%.*]] = arith.minsi
// CHECK: return [[LANE]], [[LEAST]]
func.func @ranges(%x: i32) -> (i32, i32) {
  %lane = spmd.lane_id
  %limit = arith.constant 31 : i32
  %a = arith.minsi %limit, %lane : i32
  %b = arith.minsi %limit, %x : i32
  return %a, %b : i32, i32
}
