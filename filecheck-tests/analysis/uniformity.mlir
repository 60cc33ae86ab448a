// RUN: kopt --spmd-print-uniformity %s | FileCheck %s

func.func @spreads(%n: i32, %p: !spmd.ptr<global>) attributes {spmd.kernel} {
  // CHECK: spmd.block_id x {uniform = "block"}
  %block = spmd.block_id x : i32
  // CHECK: spmd.thread_id x {uniform = "no"}
  %thread = spmd.thread_id x : i32
  // CHECK: spmd.reduce {{.*}} {uniform = "gang"}
  %sum = spmd.reduce add %thread : i32
  // CHECK: arith.addi {{.*}} {uniform = "gang"}
  %mixed = arith.addi %sum, %block : i32
  // CHECK: spmd.load {{.*}} {uniform = "no"}
  %loaded = spmd.load %p : !spmd.ptr<global> -> i32

  // Lanes that leave a loop at different times leave with different values.
  // CHECK: scf.for
  // CHECK-NEXT: arith.addi {{.*}} {uniform = "block"}
  // CHECK: } {uniform = "no"}
  %total = scf.for %i = %block to %thread step %n iter_args(%x = %n) -> i32 : i32 {
    %next = arith.addi %x, %i : i32
    scf.yield %next : i32
  }

  // What varies in a later round varies in all.
  // CHECK: scf.for
  // CHECK-NEXT: arith.muli {{.*}} {uniform = "no"}
  %late = scf.for %i = %block to %n step %n iter_args(%x = %n) -> i32 : i32 {
    %square = arith.muli %x, %x : i32
    scf.yield %thread : i32
  }
  return
}
