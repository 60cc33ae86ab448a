// RUN: kopt %s --spmd-merge-branches | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @sinks_store(
// CHECK-NEXT: [[CHOSEN:%.*]] = scf.if %arg1
// CHECK-NEXT: scf.yield %arg2
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg3
// CHECK-NEXT: }
// CHECK-NEXT: spmd.store %arg0, [[CHOSEN]]
func.func @sinks_store(%out: !ptr, %c: i1, %x: i32, %y: i32) {
  scf.if %c {
    spmd.store %out, %x : !ptr, i32
  } else {
    spmd.store %out, %y : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @hoists_load(
// CHECK-NEXT: spmd.ptradd
// CHECK-NEXT: spmd.load
// CHECK-NEXT: scf.if
// CHECK-NOT: spmd.load
func.func @hoists_load(%in: !ptr, %bytes: i64, %c: i1) -> f32 {
  %result = scf.if %c -> f32 {
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> f32
    scf.yield %x : f32
  } else {
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> f32
    %negated = arith.negf %x : f32
    scf.yield %negated : f32
  }
  return %result : f32
}

// CHECK-LABEL: func.func @joins_branches(
// CHECK-NEXT: scf.if
// CHECK-NEXT: spmd.store %arg0
// CHECK-NEXT: spmd.store %arg1
func.func @joins_branches(%a: !ptr, %b: !ptr, %c: i1, %x: i32) {
  scf.if %c {
    spmd.store %a, %x : !ptr, i32
  }
  scf.if %c {
    spmd.store %b, %x : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_store_between(
// CHECK-COUNT-2: scf.if
func.func @keep_store_between(%a: !ptr, %b: !ptr, %c: i1, %x: i32, %y: i32) {
  scf.if %c {
    spmd.store %a, %x : !ptr, i32
  }
  spmd.store %b, %y : !ptr, i32
  scf.if %c {
    spmd.store %b, %x : !ptr, i32
  }
  return
}

// The first arm's load may read what its store wrote, so neither moves.
// CHECK-LABEL: func.func @keep_order(
// CHECK-NEXT: scf.if
// CHECK-NEXT: spmd.store %arg0
// CHECK-NEXT: spmd.load %arg1
// CHECK: } else {
// CHECK-NEXT: spmd.load %arg1
// CHECK-NEXT: spmd.store %arg0
func.func @keep_order(%a: !ptr, %b: !ptr, %c: i1, %x: i32) -> i32 {
  %result = scf.if %c -> i32 {
    spmd.store %a, %x : !ptr, i32
    %y = spmd.load %b : !ptr -> i32
    scf.yield %y : i32
  } else {
    %y = spmd.load %b : !ptr -> i32
    spmd.store %a, %x : !ptr, i32
    scf.yield %y : i32
  }
  return %result : i32
}
