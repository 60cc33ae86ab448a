// RUN: kopt %s --spmd-batch-loads | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @by_lanes(
// CHECK: scf.for %{{.*}} = %arg1 to [[END:%.*]] step %c128_i32
// CHECK-COUNT-4: spmd.load
// CHECK: scf.for %{{.*}} = [[END]] to %arg2 step %c32_i32
// CHECK: spmd.unroll = 1
func.func @by_lanes(%in: !ptr, %lane: i32, %n: i32) attributes {spmd.kernel} {
  %step = arith.constant 32 : i32
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %lane to %n step %step iter_args(%so_far = %zero) -> f32 : i32 {
    %bytes = arith.extsi %i : i32 to i64
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> f32
    %next = arith.addf %so_far, %x : f32
    scf.yield %next : f32
  }
  spmd.store %in, %sum : !ptr, f32
  return
}

// CHECK-LABEL: func.func @keep_short_steps(
// CHECK: spmd.load
// CHECK-NOT: spmd.load
func.func @keep_short_steps(%in: !ptr, %lane: i32, %n: i32) attributes {spmd.kernel} {
  %step = arith.constant 4 : i32
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %lane to %n step %step iter_args(%so_far = %zero) -> f32 : i32 {
    %bytes = arith.extsi %i : i32 to i64
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> f32
    %next = arith.addf %so_far, %x : f32
    scf.yield %next : f32
  }
  spmd.store %in, %sum : !ptr, f32
  return
}

// Lanes with different trip counts would no longer meet at the barrier.
// CHECK-LABEL: func.func @keep_convergent(
// CHECK: spmd.load
// CHECK-NOT: spmd.load
func.func @keep_convergent(%in: !ptr, %lane: i32, %n: i32) attributes {spmd.kernel} {
  %step = arith.constant 32 : i32
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %lane to %n step %step iter_args(%so_far = %zero) -> f32 : i32 {
    %bytes = arith.extsi %i : i32 to i64
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> f32
    spmd.barrier gang
    %next = arith.addf %so_far, %x : f32
    scf.yield %next : f32
  }
  spmd.store %in, %sum : !ptr, f32
  return
}
