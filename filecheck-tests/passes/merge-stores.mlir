// RUN: kopt %s --spmd-merge-stores | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @any_order(
// CHECK: [[BOTH:%.*]] = vector.from_elements %arg2, %arg1
// CHECK-NEXT: spmd.vstore %arg0, [[BOTH]] align 8
// CHECK-NEXT: return
func.func @any_order(%p: !ptr {spmd.align = 8}, %x: i32, %y: i32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %next, %x : !ptr, i32
  spmd.store %p, %y : !ptr, i32
  return
}

// CHECK-LABEL: func.func @mixed_types(
// CHECK: arith.bitcast %arg2 : f32 to i32
// CHECK: spmd.vstore {{.*}} vector<2xi32>
func.func @mixed_types(%p: !ptr {spmd.align = 8}, %x: i32, %y: f32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, i32
  spmd.store %next, %y : !ptr, f32
  return
}

// Three words do not fill 16 bytes, so only the first two merge.
// CHECK-LABEL: func.func @keep_gap(
// CHECK: spmd.vstore {{.*}} vector<2xi32>
// CHECK-NEXT: spmd.store
func.func @keep_gap(%p: !ptr {spmd.align = 16}, %x: i32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %c12 = arith.constant 12 : i64
  %second = spmd.ptradd %p, %c4 : !ptr
  %fourth = spmd.ptradd %p, %c12 : !ptr
  spmd.store %p, %x : !ptr, i32
  spmd.store %second, %x : !ptr, i32
  spmd.store %fourth, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_misaligned(
// CHECK-NOT: spmd.vstore
func.func @keep_misaligned(%p: !ptr {spmd.align = 4}, %x: i32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, i32
  spmd.store %next, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_read_between(
// CHECK-NOT: spmd.vstore
func.func @keep_read_between(%p: !ptr {spmd.align = 8}, %other: !ptr, %x: i32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, i32
  %y = spmd.load %other : !ptr -> i32
  spmd.store %next, %y : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_write_between(
// CHECK-NOT: spmd.vstore
func.func @keep_write_between(%p: !ptr {spmd.align = 8}, %other: !ptr, %x: i32, %y: i32, %c: i1)
    attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, i32
  scf.if %c {
    spmd.store %other, %y : !ptr, i32
  }
  spmd.store %next, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_barrier_between(
// CHECK-NOT: spmd.vstore
func.func @keep_barrier_between(%p: !ptr {spmd.align = 8}, %x: i32) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %next = spmd.ptradd %p, %c4 : !ptr
  spmd.store %p, %x : !ptr, i32
  spmd.barrier block
  spmd.store %next, %x : !ptr, i32
  return
}
