// RUN: kopt %s --spmd-version-alignment | FileCheck %s

!ptr = !spmd.ptr<global>

// Only `in` is tested, and only for the 8 bytes that help. The other arm assumes nothing.
// CHECK-LABEL: func.func @pair(
// CHECK-NOT: spmd.ptr_to_int %arg0
// CHECK: spmd.ptr_to_int %arg1
// CHECK: arith.andi %{{.*}}, %c7_i32
// CHECK: scf.if
// CHECK-NEXT: [[ALIGNED:%.*]] = spmd.assume %arg1 multiple_of 8
// CHECK: spmd.load [[ALIGNED]]
// CHECK: } else {
// CHECK-NOT: spmd.assume
// CHECK: spmd.load %arg1
func.func @pair(%out: !ptr, %in: !ptr) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %in, %c4 : !ptr
  %a = spmd.load %in : !ptr -> f32
  %b = spmd.load %next : !ptr -> f32
  %sum = arith.addf %a, %b : f32
  spmd.store %out, %sum : !ptr, f32
  return
}

// The test stands outside the loop, and covers the offset at which the loop starts.
// CHECK-LABEL: func.func @in_loop(
// CHECK: scf.if
// CHECK-DAG: spmd.assume %arg0 multiple_of 8
// CHECK-DAG: spmd.assume %arg1 multiple_of 8
// CHECK: scf.for
// CHECK: } else {
// CHECK: scf.for
func.func @in_loop(%out: !ptr, %from: i64, %to: i64, %x: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %c8 = arith.constant 8 : i64
  scf.for %i = %from to %to step %c8 : i64 {
    %p = spmd.ptradd %out, %i : !ptr
    %next = spmd.ptradd %p, %c4 : !ptr
    spmd.store %p, %x : !ptr, f32
    spmd.store %next, %x : !ptr, f32
  }
  return
}

// CHECK-LABEL: func.func @keep_aligned_already(
// CHECK-NOT: scf.if
func.func @keep_aligned_already(%out: !ptr {spmd.align = 8}, %x: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %out, %c4 : !ptr
  spmd.store %out, %x : !ptr, f32
  spmd.store %next, %x : !ptr, f32
  return
}

// Alignment would differ from thread to thread.
// CHECK-LABEL: func.func @keep_neighbours(
// CHECK-NOT: scf.if
func.func @keep_neighbours(%out: !ptr, %x: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %p = spmd.ptradd %out, %bytes : !ptr
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, f32
  spmd.store %next, %x : !ptr, f32
  return
}

// One load fewer is not worth a second copy of the loop.
// CHECK-LABEL: func.func @keep_small_gain(
// CHECK-NOT: scf.if
func.func @keep_small_gain(%out: !ptr, %in: !ptr, %n: i64) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %in, %c4 : !ptr
  %a = spmd.load %in : !ptr -> f32
  %b = spmd.load %next : !ptr -> f32
  %last = scf.for %i = %c4 to %n step %c4 iter_args(%x = %a) -> f32 : i64 {
    %y = math.powf %x, %b : f32
    scf.yield %y : f32
  }
  spmd.store %out, %last : !ptr, f32
  return
}
