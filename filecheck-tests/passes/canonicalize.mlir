// RUN: kopt --spmd-canonicalize %s | FileCheck %s

// CHECK-LABEL: func.func @folds
// CHECK-NEXT: arith.constant 6 : i32
// CHECK-NEXT: return
func.func @folds() -> i32 {
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %x = scf.if %true -> i32 {
    %six = arith.addi %three, %three : i32
    scf.yield %six : i32
  } else {
    scf.yield %three : i32
  }
  return %x : i32
}

// CHECK-LABEL: func.func @keep_transcendental
// CHECK: math.exp
func.func @keep_transcendental() -> f32 {
  %one = arith.constant 1.0 : f32
  %e = math.exp %one : f32
  return %e : f32
}

// The inner condition may be poison where the outer one is false.
// CHECK-LABEL: func.func @keep_nested
// CHECK: scf.if %arg0
// CHECK-NEXT: scf.if %arg1
func.func @keep_nested(%outer: i1, %inner: i1) {
  scf.if %outer {
    scf.if %inner {
      spmd.abort
    }
  }
  return
}
