// RUN: kopt %s --spmd-widen-loops | FileCheck %s

!ptr = !spmd.ptr<global>

// The new loop takes eight iterations at a time, and the old one takes the rest.
// CHECK-LABEL: func.func @fill(
// CHECK: scf.for %{{.*}} = %c0_i32 to [[END:%.*]] step %c8_i32
// CHECK-COUNT-8: spmd.store
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %{{.*}} = [[END]] to %arg1 step %c1_i32
func.func @fill(%out: !ptr, %n: i32) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %stride = arith.constant 4 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %stride : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @no_remainder(
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg1 step %c4_i32
// CHECK-NOT: scf.for
func.func @no_remainder(%out: !ptr, %n: i32 {spmd.multiple_of = 4}) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %stride = arith.constant 4 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %stride : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_gaps(
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg1 step %c1_i32
func.func @keep_gaps(%out: !ptr, %n: i32) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %stride = arith.constant 8 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %stride : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_hint(
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg1 step %c1_i32
func.func @keep_hint(%out: !ptr, %n: i32) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %stride = arith.constant 4 : i64
  scf.for %i = %c0 to %n step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %stride : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    spmd.store %p, %i : !ptr, i32
  } {spmd.unroll = 1}
  return
}

// A lane with fewer iterations would take its last ones apart from the other lanes.
// CHECK-LABEL: func.func @keep_cross_lane(
// CHECK: [[LANE:%.*]] = spmd.lane_id
// CHECK-NEXT: scf.for %{{.*}} = %c0_i32 to [[LANE]] step %c1_i32
func.func @keep_cross_lane(%out: !ptr) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %stride = arith.constant 4 : i64
  %lane = spmd.lane_id
  scf.for %i = %c0 to %lane step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %stride : i64
    %p = spmd.ptradd %out, %bytes : !ptr
    %sum = spmd.reduce add %i : i32
    spmd.store %p, %sum : !ptr, i32
  }
  return
}
