// RUN: kopt --spmd-saturate --cse %s | FileCheck %s

// CHECK-LABEL: func.func @bits(
// CHECK-NEXT: return %arg0
func.func @bits(%x: i32, %y: i32) -> i32 {
  %ones = arith.constant -1 : i32
  %zero = arith.constant 0 : i32
  %a = arith.andi %ones, %x : i32
  %b = arith.ori %a, %zero : i32
  %c = arith.andi %b, %x : i32
  %d = arith.xori %y, %c : i32
  %e = arith.xori %d, %y : i32
  return %e : i32
}

// CHECK-LABEL: func.func @masks(
// CHECK: [[WIDE:%.*]] = arith.extui
// CHECK: [[LOW:%.*]] = arith.andi [[WIDE]], %c127_i32
// CHECK: return [[WIDE]], [[LOW]]
func.func @masks(%x: i8) -> (i32, i32) {
  %wide = arith.extui %x : i8 to i32
  %byte = arith.constant 255 : i32
  %less = arith.constant 127 : i32
  %a = arith.andi %wide, %byte : i32
  %b = arith.andi %wide, %less : i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: func.func @negated_test(
// CHECK-NEXT: arith.cmpi uge, %arg0, %arg1
// CHECK-NEXT: return
func.func @negated_test(%x: i32, %y: i32) -> i1 {
  %true = arith.constant true
  %zero = arith.constant 0 : i32
  %less = arith.cmpi ult, %x, %y : i32
  %wide = arith.extui %less : i1 to i32
  %set = arith.cmpi ne, %wide, %zero : i32
  %not = arith.xori %set, %true : i1
  return %not : i1
}

// CHECK-LABEL: func.func @negated_choice(
// CHECK-NEXT: arith.select %arg0, %arg2, %arg1
func.func @negated_choice(%c: i1, %x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %r = arith.select %not, %x, %y : f32
  return %r : f32
}

// CHECK-LABEL: func.func @settled_by_range(
// CHECK-NEXT: return %arg0
func.func @settled_by_range(%x: f32, %y: f32) -> f32 {
  %thread = spmd.thread_id z : i32
  %limit = arith.constant 64 : i32
  %inside = arith.cmpi ult, %thread, %limit : i32
  %r = arith.select %inside, %x, %y : f32
  return %r : f32
}

// A grid can be large enough for the low word of an id to be negative.
// CHECK-LABEL: func.func @keep_truncated_id(
// CHECK: arith.cmpi slt
func.func @keep_truncated_id() -> i1 {
  %id = spmd.global_id x : i32
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %id, %zero : i32
  return %negative : i1
}

// The negation of `<` is true for NaN, and `>=` is not.
// CHECK-LABEL: func.func @keep_float_test(
// CHECK: arith.cmpf olt
// CHECK: arith.xori
func.func @keep_float_test(%x: f32, %y: f32) -> i1 {
  %true = arith.constant true
  %less = arith.cmpf olt, %x, %y : f32
  %not = arith.xori %less, %true : i1
  return %not : i1
}

// CHECK-LABEL: func.func @absorbed(
// CHECK-NEXT: return %arg0
func.func @absorbed(%x: i32, %y: i32) -> i32 {
  %both = arith.andi %y, %x : i32
  %r = arith.ori %both, %x : i32
  return %r : i32
}

// CHECK-LABEL: func.func @keep_other_bits(
// CHECK: arith.ori
func.func @keep_other_bits(%x: i32, %y: i32, %z: i32) -> i32 {
  %both = arith.andi %y, %z : i32
  %r = arith.ori %both, %x : i32
  return %r : i32
}

// Each mask clears one bit that may be set: the highest, the lowest, and the sign.
// CHECK-LABEL: func.func @keep_needed_masks(
// CHECK-COUNT-3: arith.andi
func.func @keep_needed_masks(%x: i32) -> (i32, i32, i32) {
  %lane = spmd.lane_id
  %low = arith.constant 15 : i32
  %even = arith.constant -2 : i32
  %positive = arith.constant 0x7fffffff : i32
  %a = arith.andi %lane, %low : i32
  %b = arith.andi %lane, %even : i32
  %c = arith.andi %x, %positive : i32
  return %a, %b, %c : i32, i32, i32
}
