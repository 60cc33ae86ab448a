// RUN: kopt %s --spmd-print-ranges | FileCheck %s

// CHECK-LABEL: func.func @arithmetic(
func.func @arithmetic(%n: i32, %even: i32 {spmd.multiple_of = 2})
    attributes {spmd.kernel, spmd.block_size = array<i32: 64, 1, 1>} {
  // CHECK: arith.constant {range = "4..=4, 2 zeros"}
  %c4 = arith.constant 4 : i32
  // CHECK: spmd.thread_id x {range = "0..=63, 0 zeros"}
  %id = spmd.thread_id x : i32
  // CHECK: arith.muli {{.*}} {range = "0..=252, 2 zeros"}
  %bytes = arith.muli %id, %c4 : i32
  // CHECK: arith.subi {{.*}} {range = "-4..=248, 2 zeros"}
  %before = arith.subi %bytes, %c4 : i32
  // Trailing zeros survive wrapping.
  // CHECK: arith.muli {{.*}} {range = "-2147483648..=21474836{{[0-9]+}}, 3 zeros"}
  %wraps = arith.muli %even, %c4 : i32
  // CHECK: arith.addi %arg0, %{{[0-9]+}} : i32
  %unknown = arith.addi %n, %id : i32
  return
}

// CHECK-LABEL: func.func @control_flow(
func.func @control_flow(%c: i1, %n: i32) {
  %c4 = arith.constant 4 : i32
  %c8 = arith.constant 8 : i32
  %c64 = arith.constant 64 : i32
  // CHECK: } {range = "8..=64, 3 zeros"}
  %either = scf.if %c -> i32 {
    scf.yield %c8 : i32
  } else {
    scf.yield %c64 : i32
  }

  // CHECK: arith.extsi {{.*}} {range = "8..=6{{[0-3]}}, 2 zeros"}
  scf.for %i = %c8 to %c64 step %c4 : i32 {
    %wide = arith.extsi %i : i32 to i64
  }

  // A carried value loses its bounds, and keeps the zeros that every iteration has.
  // CHECK: } {range = "-2147483648..=21474836{{[0-9]+}}, 2 zeros"}
  %total = scf.for %i = %c8 to %n step %c4 iter_args(%x = %c64) -> i32 : i32 {
    %next = arith.addi %x, %c4 : i32
    scf.yield %next : i32
  }
  return
}
