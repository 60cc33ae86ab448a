// RUN: kopt %s --spmd-unroll | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @longest(
// CHECK-NOT: scf.for
// CHECK-COUNT-32: spmd.store
// CHECK-NOT: spmd.store
func.func @longest(%out: !ptr) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c32 = arith.constant 32 : i32
  scf.for %i = %c0 to %c32 step %c1 : i32 {
    spmd.store %out, %i volatile : !ptr, i32
  }
  return
}

// The loop runs for 8, 4, 2 and 1.
// CHECK-LABEL: func.func @halving(
// CHECK-NOT: scf.while
// CHECK-COUNT-4: spmd.store
// CHECK-NOT: spmd.store
func.func @halving(%out: !ptr) {
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %end = scf.while (%s = %c8) : (i32) -> i32 {
    %more = arith.cmpi sge, %s, %c1 : i32
    scf.condition(%more) %s : i32
  } do {
  ^bb0(%s: i32):
    spmd.store %out, %s volatile : !ptr, i32
    %half = arith.shrsi %s, %c1 : i32
    scf.yield %half : i32
  }
  return
}

// CHECK-LABEL: func.func @keep_long(
// CHECK: scf.for
func.func @keep_long(%out: !ptr) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c33 = arith.constant 33 : i32
  scf.for %i = %c0 to %c33 step %c1 : i32 {
    spmd.store %out, %i volatile : !ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @keep_hint(
// CHECK: scf.for
func.func @keep_hint(%out: !ptr) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    spmd.store %out, %i volatile : !ptr, i32
  } {spmd.unroll = 1}
  return
}

// The iterations would share nothing: each holds a loop of its own, or waits at a barrier.
// CHECK-LABEL: func.func @keep_around_loop(
// CHECK: scf.for {{.*}} to %c4_i32
func.func @keep_around_loop(%out: !ptr, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    scf.for %j = %c0 to %n step %c1 : i32 {
      spmd.store %out, %i volatile : !ptr, i32
    }
  }
  return
}

// CHECK-LABEL: func.func @keep_barriers(
// CHECK: scf.for
func.func @keep_barriers(%out: !ptr) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  scf.for %i = %c0 to %c16 step %c1 : i32 {
    spmd.store %out, %i : !ptr, i32
    spmd.barrier block
  }
  return
}
