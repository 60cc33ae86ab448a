// RUN: kopt %s --spmd-fold-uniform | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @sum(
// CHECK-NEXT: [[MASK:%.*]] = spmd.active_mask
// CHECK-NEXT: [[LANES:%.*]] = math.ctpop [[MASK]]
// CHECK-NEXT: arith.muli %arg1, [[LANES]]
func.func @sum(%out: !ptr, %x: i32) attributes {spmd.kernel} {
  %sum = spmd.reduce add %x : i32
  spmd.store %out, %sum : !ptr, i32
  return
}

// CHECK-LABEL: func.func @whole_gang(
// CHECK: spmd.store %arg0, %c-1_i32
func.func @whole_gang(%out: !ptr) attributes {spmd.kernel, spmd.block_size = array<i32: 64, 1, 1>} {
  %mask = spmd.active_mask
  spmd.store %out, %mask : !ptr, i32
  return
}

// CHECK-LABEL: func.func @one_atomic(
// CHECK: [[TOTAL:%.*]] = spmd.reduce add
// CHECK: scf.if
// CHECK-NEXT: spmd.atomic add %arg0, [[TOTAL]]
func.func @one_atomic(%counter: !ptr) attributes {spmd.kernel} {
  %id = spmd.thread_id x : i32
  %old = spmd.atomic add %counter, %id : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_varying(
// CHECK: spmd.reduce add
func.func @keep_varying(%out: !ptr) attributes {spmd.kernel} {
  %id = spmd.thread_id x : i32
  %sum = spmd.reduce add %id : i32
  spmd.store %out, %sum : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_partial_gang(
// CHECK: spmd.active_mask
func.func @keep_partial_gang(%out: !ptr) attributes {spmd.kernel, spmd.block_size = array<i32: 48, 1, 1>} {
  %mask = spmd.active_mask
  spmd.store %out, %mask : !ptr, i32
  return
}

// One lane's fence does not order another lane's atomic.
// CHECK-LABEL: func.func @keep_fenced_atomic(
// CHECK: spmd.fence
// CHECK-NEXT: spmd.atomic
func.func @keep_fenced_atomic(%counter: !ptr) attributes {spmd.kernel} {
  %id = spmd.thread_id x : i32
  spmd.fence grid
  %old = spmd.atomic add %counter, %id : !ptr, i32
  return
}
