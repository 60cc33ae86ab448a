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

// CHECK-LABEL: func.func @keep_overlapping_ranges(
// CHECK: arith.minsi
// CHECK: arith.maxsi
func.func @keep_overlapping_ranges() -> (i32, i32) {
  %lane = spmd.lane_id
  %one = arith.constant 1 : i32
  %thirty = arith.constant 30 : i32
  %a = arith.minsi %lane, %thirty : i32
  %b = arith.maxsi %lane, %one : i32
  return %a, %b : i32, i32
}

// Neither -(-128) nor 12 * 12 fits, so the results lose their flags.
// CHECK-LABEL: func.func @keep_wrapped_constants_defined(
// CHECK: arith.addi %arg0, %c-116_i8 : i8
// CHECK: arith.muli %arg0, %c-112_i8 : i8
func.func @keep_wrapped_constants_defined(%x: i8) -> (i8, i8) {
  %least = arith.constant -128 : i8
  %twelve = arith.constant 12 : i8
  %a = arith.subi %x, %least overflow<nsw> : i8
  %b = arith.addi %a, %twelve overflow<nsw> : i8
  %c = arith.muli %x, %twelve overflow<nsw> : i8
  %d = arith.muli %c, %twelve overflow<nsw> : i8
  return %b, %d : i8, i8
}

// CHECK-LABEL: func.func @keep_other_divisors(
// CHECK: arith.remui
// CHECK: arith.divsi
// CHECK: arith.remsi
func.func @keep_other_divisors(%x: i32) -> (i32, i32, i32) {
  %six = arith.constant 6 : i32
  %lane = spmd.lane_id
  %a = arith.remui %x, %six : i32
  %b = arith.divsi %lane, %six : i32
  %c = arith.remsi %lane, %six : i32
  return %a, %b, %c : i32, i32, i32
}

// A shift of an i32 by 32 is poison.
// CHECK-LABEL: func.func @keep_long_left_shift(
// CHECK-NOT: arith.shli {{.*}} : i32
func.func @keep_long_left_shift(%x: i64) -> i32 {
  %by = arith.constant 32 : i64
  %a = arith.shli %x, %by : i64
  %b = arith.trunci %a : i64 to i32
  return %b : i32
}

// Nothing is narrowed below the width of a register.
// CHECK-LABEL: func.func @keep_register_width(
// CHECK: arith.addi {{.*}} : i64
// CHECK: arith.subi {{.*}} : i64
// CHECK: arith.muli {{.*}} : i64
// CHECK: arith.andi {{.*}} : i64
// CHECK: arith.ori {{.*}} : i64
// CHECK: arith.xori {{.*}} : i64
// CHECK: arith.shli {{.*}} : i64
func.func @keep_register_width(%x: i64, %y: i64) -> (i16, i16, i16, i16, i16, i16, i16) {
  %three = arith.constant 3 : i64
  %add = arith.addi %x, %y : i64
  %sub = arith.subi %x, %y : i64
  %mul = arith.muli %x, %y : i64
  %and = arith.andi %x, %y : i64
  %or = arith.ori %x, %y : i64
  %xor = arith.xori %x, %y : i64
  %shl = arith.shli %x, %three : i64
  %a = arith.trunci %add : i64 to i16
  %b = arith.trunci %sub : i64 to i16
  %c = arith.trunci %mul : i64 to i16
  %d = arith.trunci %and : i64 to i16
  %e = arith.trunci %or : i64 to i16
  %f = arith.trunci %xor : i64 to i16
  %g = arith.trunci %shl : i64 to i16
  return %a, %b, %c, %d, %e, %f, %g : i16, i16, i16, i16, i16, i16, i16
}

// CHECK-LABEL: func.func @keep_wide_ids(
// CHECK: spmd.thread_id x : i64
// CHECK: spmd.block_id y : i64
// CHECK: spmd.block_dim z : i64
// CHECK: spmd.grid_dim x : i64
// CHECK: spmd.global_id y : i64
// CHECK: spmd.global_size z : i64
func.func @keep_wide_ids() -> (i16, i16, i16, i16, i16, i16) {
  %thread_id = spmd.thread_id x : i64
  %block_id = spmd.block_id y : i64
  %block_dim = spmd.block_dim z : i64
  %grid_dim = spmd.grid_dim x : i64
  %global_id = spmd.global_id y : i64
  %global_size = spmd.global_size z : i64
  %a = arith.trunci %thread_id : i64 to i16
  %b = arith.trunci %block_id : i64 to i16
  %c = arith.trunci %block_dim : i64 to i16
  %d = arith.trunci %grid_dim : i64 to i16
  %e = arith.trunci %global_id : i64 to i16
  %f = arith.trunci %global_size : i64 to i16
  return %a, %b, %c, %d, %e, %f : i16, i16, i16, i16, i16, i16
}
