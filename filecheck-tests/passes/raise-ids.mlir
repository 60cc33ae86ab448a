// RUN: kopt %s --spmd-raise-ids | FileCheck %s

// CHECK-LABEL: func.func @spelled_out(
// CHECK-NEXT: [[ID:%.*]] = spmd.global_id y : i32
// CHECK-NEXT: [[SIZE:%.*]] = spmd.global_size y : i32
// CHECK-NEXT: return [[ID]], [[SIZE]]
func.func @spelled_out() -> (i32, i32) {
  %block = spmd.block_id y : i32
  %width = spmd.block_dim y : i32
  %thread = spmd.thread_id y : i32
  %blocks = spmd.grid_dim y : i32
  %start = arith.muli %width, %block : i32
  %id = arith.addi %thread, %start : i32
  %size = arith.muli %blocks, %width : i32
  return %id, %size : i32, i32
}

// The second product wraps in 32 bits, and the id would not.
// CHECK-LABEL: func.func @keep_other_axes_and_widths(
// CHECK-NOT: spmd.global_id
func.func @keep_other_axes_and_widths() -> (i32, i64) {
  %block = spmd.block_id x : i32
  %width = spmd.block_dim x : i32
  %row = spmd.thread_id y : i32
  %thread = spmd.thread_id x : i64
  %start = arith.muli %block, %width : i32
  %mixed = arith.addi %start, %row : i32
  %wide = arith.extui %start : i32 to i64
  %wrapped = arith.addi %wide, %thread : i64
  return %mixed, %wrapped : i32, i64
}
