// RUN: kopt %s --spmd-raise-loops | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @counted(
// CHECK: scf.for [[I:%.*]] = %arg1 to %arg2 step %c3_i32
// CHECK-NOT: scf.if
// CHECK: spmd.store %arg0, [[I]]
func.func @counted(%out: !ptr, %from: i32, %to: i32) {
  %step = arith.constant 3 : i32
  %poison = ub.poison : i32
  %end = scf.while (%i = %from) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %to : i32
    %next = scf.if %more -> i32 {
      spmd.store %out, %i : !ptr, i32
      %sum = arith.addi %i, %step overflow<nsw> : i32
      scf.yield %sum : i32
    } else {
      scf.yield %poison : i32
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  return
}

// A step of one cannot skip the bound, so it needs no overflow flag.
// CHECK-LABEL: func.func @unsigned(
// CHECK: scf.for unsigned %{{.*}} = %arg1 to %arg2 step %c1_i32
func.func @unsigned(%out: !ptr, %from: i32, %to: i32) {
  %step = arith.constant 1 : i32
  %poison = ub.poison : i32
  %end = scf.while (%i = %from) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %to : i32
    %next = scf.if %more -> i32 {
      spmd.store %out, %i : !ptr, i32
      %sum = arith.addi %i, %step : i32
      scf.yield %sum : i32
    } else {
      scf.yield %poison : i32
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  return
}

// The counter may wrap past the bound.
// CHECK-LABEL: func.func @keep_wrapping(
// CHECK: scf.while
func.func @keep_wrapping(%out: !ptr, %from: i32, %to: i32) {
  %step = arith.constant 2 : i32
  %poison = ub.poison : i32
  %end = scf.while (%i = %from) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %to : i32
    %next = scf.if %more -> i32 {
      spmd.store %out, %i : !ptr, i32
      %sum = arith.addi %i, %step : i32
      scf.yield %sum : i32
    } else {
      scf.yield %poison : i32
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  return
}

// CHECK-LABEL: func.func @keep_moving_bound(
// CHECK: scf.while
func.func @keep_moving_bound(%out: !ptr, %from: i32, %to: i32) {
  %step = arith.constant 1 : i32
  %poison = ub.poison : i32
  %end = scf.while (%i = %from) : (i32) -> i32 {
    %bound = arith.subi %to, %i : i32
    %more = arith.cmpi slt, %i, %bound : i32
    %next = scf.if %more -> i32 {
      spmd.store %out, %i : !ptr, i32
      %sum = arith.addi %i, %step overflow<nsw> : i32
      scf.yield %sum : i32
    } else {
      scf.yield %poison : i32
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%i: i32):
    scf.yield %i : i32
  }
  return
}
