// RUN: kopt %s --spmd-simplify | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @clamp_under_bound(
// CHECK: scf.if
// CHECK-NEXT: spmd.store %arg0, %arg1
func.func @clamp_under_bound(%out: !ptr, %x: i32, %w: i32) {
  %c1 = arith.constant 1 : i32
  %inside = arith.cmpi slt, %x, %w : i32
  scf.if %inside {
    %last = arith.subi %w, %c1 overflow<nsw> : i32
    %clamped = arith.minsi %x, %last : i32
    spmd.store %out, %clamped : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @test_in_loop(
// CHECK: scf.for
// CHECK-NEXT: spmd.store
func.func @test_in_loop(%out: !ptr, %from: i32, %to: i32) {
  %c1 = arith.constant 1 : i32
  scf.for %i = %from to %to step %c1 : i32 {
    %started = arith.cmpi sge, %i, %from : i32
    scf.if %started {
      spmd.store %out, %i : !ptr, i32
    }
  }
  return
}

// Multiples of four that differ do so by four or more.
// CHECK-LABEL: func.func @multiples(
// CHECK-NOT: arith.minsi
func.func @multiples(%out: !ptr, %x: i32 {spmd.multiple_of = 4}, %w: i32 {spmd.multiple_of = 4})
    attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i32
  %inside = arith.cmpi slt, %x, %w : i32
  scf.if %inside {
    %next = arith.addi %x, %c4 overflow<nsw> : i32
    %clamped = arith.minsi %next, %w : i32
    spmd.store %out, %clamped : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_one_too_far(
// CHECK: arith.minsi
func.func @keep_one_too_far(%out: !ptr, %x: i32, %w: i32) {
  %c2 = arith.constant 2 : i32
  %inside = arith.cmpi slt, %x, %w : i32
  scf.if %inside {
    %next = arith.addi %x, %c2 overflow<nsw> : i32
    %clamped = arith.minsi %next, %w : i32
    spmd.store %out, %clamped : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_after_branch(
// CHECK: arith.minsi
func.func @keep_after_branch(%out: !ptr, %x: i32, %w: i32) -> i32 {
  %inside = arith.cmpi slt, %x, %w : i32
  scf.if %inside {
    spmd.store %out, %x : !ptr, i32
  }
  %clamped = arith.minsi %x, %w : i32
  return %clamped : i32
}

// Without `nsw`, x - 1 may wrap to the largest number.
// CHECK-LABEL: func.func @keep_wrapping(
// CHECK: arith.minsi
func.func @keep_wrapping(%out: !ptr, %x: i32, %w: i32) {
  %c1 = arith.constant 1 : i32
  %inside = arith.cmpi slt, %x, %w : i32
  scf.if %inside {
    %previous = arith.subi %x, %c1 : i32
    %clamped = arith.minsi %previous, %w : i32
    spmd.store %out, %clamped : !ptr, i32
  }
  return
}

// As an unsigned number, x - 1 may be the largest.
// CHECK-LABEL: func.func @keep_unsigned(
// CHECK: arith.minui
func.func @keep_unsigned(%out: !ptr, %x: i32, %w: i32) {
  %c1 = arith.constant 1 : i32
  %inside = arith.cmpi ult, %x, %w : i32
  scf.if %inside {
    %previous = arith.subi %x, %c1 : i32
    %clamped = arith.minui %previous, %w : i32
    spmd.store %out, %clamped : !ptr, i32
  }
  return
}
