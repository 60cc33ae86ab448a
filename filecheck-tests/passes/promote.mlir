// RUN: kopt %s --spmd-promote | FileCheck %s

// The pass leaves a promoted array unused, for dead-code elimination.

!ptr = !spmd.ptr<private>

// CHECK-LABEL: func.func @constant_indices(
// CHECK-NOT: spmd.{{load|store}}
// CHECK: return %arg1, %arg0
func.func @constant_indices(%x: f32, %y: f32) -> (f32, f32) {
  %c4 = arith.constant 4 : i64
  %array = spmd.alloca 8 align 4 : !ptr
  %next = spmd.ptradd %array, %c4 : !ptr
  spmd.store %array, %x : !ptr, f32
  spmd.store %next, %y : !ptr, f32
  %first = spmd.load %array : !ptr -> f32
  %second = spmd.load %next : !ptr -> f32
  return %second, %first : f32, f32
}

// CHECK-LABEL: func.func @through_control_flow(
// CHECK-NOT: spmd.{{load|store}}
// CHECK: [[LAST:%.*]] = scf.for [[I:%.*]] = %arg0 {{.*}} iter_args([[OLD:%.*]] = %arg3)
// CHECK-NEXT: [[NEW:%.*]] = scf.if
// CHECK-NEXT: scf.yield [[I]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield [[OLD]]
// CHECK: scf.yield [[NEW]]
// CHECK: return [[LAST]]
func.func @through_control_flow(%from: i32, %to: i32, %c: i1, %x: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %cell = spmd.alloca 4 align 4 : !ptr
  spmd.store %cell, %x : !ptr, i32
  scf.for %i = %from to %to step %c1 : i32 {
    scf.if %c {
      spmd.store %cell, %i : !ptr, i32
    }
  }
  %last = spmd.load %cell : !ptr -> i32
  return %last : i32
}

// CHECK-LABEL: func.func @keep_computed_index(
// CHECK: spmd.load
func.func @keep_computed_index(%x: i32, %bytes: i64) -> i32 {
  %array = spmd.alloca 8 align 4 : !ptr
  spmd.store %array, %x : !ptr, i32
  %p = spmd.ptradd %array, %bytes : !ptr
  %y = spmd.load %p : !ptr -> i32
  return %y : i32
}

// CHECK-LABEL: func.func @keep_overlapping(
// CHECK: spmd.load
func.func @keep_overlapping(%x: i32) -> i16 {
  %c2 = arith.constant 2 : i64
  %word = spmd.alloca 4 align 4 : !ptr
  spmd.store %word, %x : !ptr, i32
  %p = spmd.ptradd %word, %c2 : !ptr
  %high = spmd.load %p : !ptr -> i16
  return %high : i16
}
