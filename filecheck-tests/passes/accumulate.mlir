// RUN: kopt %s --spmd-accumulate | FileCheck %s

!ptr = !spmd.ptr<global>

// With no iteration the address may be invalid, so the load and the store stand under a test of the bounds.
// CHECK-LABEL: func.func @disjoint(
// CHECK-NOT: spmd.ptr_to_int
// CHECK: scf.if
// CHECK-NEXT: [[FIRST:%.*]] = spmd.load %arg0
// CHECK-NEXT: [[LAST:%.*]] = scf.for {{.*}} = [[FIRST]])
// CHECK-NOT: %arg0
// CHECK: scf.yield
// CHECK: spmd.store %arg0, [[LAST]]
func.func @disjoint(%sum: !ptr {spmd.noalias}, %in: !ptr, %from: i64, %to: i64) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  scf.for %i = %from to %to step %c4 : i64 {
    %p = spmd.ptradd %in, %i : !ptr
    %x = spmd.load %p : !ptr -> i32
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %x : i32
    spmd.store %sum, %new : !ptr, i32
  }
  return
}

// A test of the addresses picks the new loop or the old one.
// CHECK-LABEL: func.func @may_alias(
// CHECK: spmd.ptr_to_int
// CHECK: [[FIRST:%.*]] = spmd.load %arg0
// CHECK-NEXT: [[LAST:%.*]] = scf.for {{.*}} = [[FIRST]])
// CHECK-NOT: %arg0
// CHECK: spmd.store %arg0, [[LAST]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for
// CHECK: spmd.store %arg0
// CHECK-NEXT: } {spmd.unroll = 1
func.func @may_alias(%sum: !ptr, %in: !ptr, %from: i32, %to: i32) attributes {spmd.kernel} {
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i64
  scf.for %i = %from to %to step %c1 : i32 {
    %wide = arith.extsi %i : i32 to i64
    %bytes = arith.muli %wide, %c4 : i64
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> i32
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %x : i32
    spmd.store %sum, %new : !ptr, i32
  }
  return
}

// The first and last address of a gather do not bound the others.
// CHECK-LABEL: func.func @keep_gather(
// CHECK-NOT: iter_args
func.func @keep_gather(%sum: !ptr, %in: !ptr, %offsets: !ptr {spmd.noalias}, %from: i64, %to: i64)
    attributes {spmd.kernel} {
  %c8 = arith.constant 8 : i64
  scf.for %i = %from to %to step %c8 : i64 {
    %q = spmd.ptradd %offsets, %i : !ptr
    %bytes = spmd.load %q : !ptr -> i64
    %p = spmd.ptradd %in, %bytes : !ptr
    %x = spmd.load %p : !ptr -> i32
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %x : i32
    spmd.store %sum, %new : !ptr, i32
  }
  return
}

// Other threads may read the sum at the barrier.
// CHECK-LABEL: func.func @keep_barrier(
// CHECK-NOT: iter_args
func.func @keep_barrier(%sum: !ptr {spmd.noalias}, %from: i32, %to: i32) attributes {spmd.kernel} {
  %c1 = arith.constant 1 : i32
  scf.for %i = %from to %to step %c1 : i32 {
    %old = spmd.load %sum : !ptr -> i32
    %new = arith.addi %old, %i : i32
    spmd.store %sum, %new : !ptr, i32
    spmd.barrier block
  }
  return
}

// CHECK-LABEL: func.func @keep_conditional(
// CHECK-NOT: iter_args
func.func @keep_conditional(%sum: !ptr {spmd.noalias}, %from: i32, %to: i32, %k: i32) attributes {spmd.kernel} {
  %c1 = arith.constant 1 : i32
  scf.for %i = %from to %to step %c1 : i32 {
    %wanted = arith.cmpi sgt, %i, %k : i32
    scf.if %wanted {
      %old = spmd.load %sum : !ptr -> i32
      %new = arith.addi %old, %i : i32
      spmd.store %sum, %new : !ptr, i32
    }
  }
  return
}
