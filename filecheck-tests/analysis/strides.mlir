// RUN: kopt %s --spmd-print-strides | FileCheck %s

// CHECK-LABEL: func.func @arithmetic(
func.func @arithmetic(%p: !spmd.ptr<global>, %n: i64) attributes {spmd.kernel} {
  %c2 = arith.constant 2 : i64
  %c8 = arith.constant 8 : i64
  // CHECK: spmd.global_id x {stride = "1"}
  %x = spmd.global_id x : i64
  // CHECK: spmd.global_id y : i64
  %y = spmd.global_id y : i64
  // CHECK: spmd.block_id x : i64
  %block = spmd.block_id x : i64
  // CHECK: arith.subi {{.*}} {stride = "-1"}
  %reversed = arith.subi %n, %x : i64
  // CHECK: arith.divui {{.*}} {stride = "0.5"}
  %pair = arith.divui %x, %c2 : i64
  // CHECK: arith.muli {{.*}} {stride = "8"}
  %bytes = arith.muli %x, %c8 : i64
  // CHECK: spmd.ptradd {{.*}} {stride = "8"}
  %q = spmd.ptradd %p, %bytes : !spmd.ptr<global>
  // CHECK: spmd.load {{.*}} {stride = "scattered"}
  %loaded = spmd.load %q : !spmd.ptr<global> -> i64
  // CHECK: arith.muli {{.*}} {stride = "scattered"}
  %row = arith.muli %x, %n : i64
  return
}

// A loop's values have the strides of its first iteration.
// CHECK-LABEL: func.func @loop(
func.func @loop(%n: i32) attributes {spmd.kernel} {
  %x = spmd.global_id x : i32
  // CHECK: arith.addi {{.*}} {stride = "2"}
  %last = scf.for %i = %x to %n step %n iter_args(%sum = %x) -> i32 : i32 {
    %next = arith.addi %sum, %i : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: func.func @one_thread_blocks(
func.func @one_thread_blocks() attributes {spmd.kernel, spmd.block_size = array<i32: 1, 1, 1>} {
  // CHECK: spmd.block_id x {stride = "1"}
  %block = spmd.block_id x : i32
  return
}
