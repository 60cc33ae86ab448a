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

// CHECK-LABEL: func.func @across_lanes
func.func @across_lanes(%n: i32, %table: !spmd.ptr<constant>, %p: !spmd.ptr<global>) attributes {spmd.kernel} {
  %lane = spmd.lane_id
  // CHECK: spmd.shuffle idx {{.*}} {uniform = "gang"}
  %one = spmd.shuffle idx %lane, %n : i32
  // CHECK: spmd.shuffle idx {{.*}} {uniform = "no"}
  %each = spmd.shuffle idx %lane, %lane : i32
  // CHECK: spmd.shuffle xor {{.*}} {uniform = "no"}
  %partner = spmd.shuffle xor %lane, %n : i32
  // CHECK: spmd.rotate {{.*}} {uniform = "gang"}
  %turned = spmd.rotate %n, %lane : i32
  // Some lanes get zero.
  // CHECK: spmd.shift {{.*}} {uniform = "no"}
  %slid = spmd.shift %n, %n : i32
  // CHECK: spmd.insert {{.*}} {uniform = "no"}
  %put = spmd.insert %n, %n, %one : i32
  // CHECK: spmd.reduce {{.*}} cluster 4 {uniform = "no"}
  %quad = spmd.reduce add %lane cluster 4 : i32
  // CHECK: spmd.inclusive_scan {{.*}} {uniform = "no"}
  %running = spmd.inclusive_scan add %n : i32
  // CHECK: spmd.load {{.*}} {uniform = "block"}
  %constant = spmd.load %table : !spmd.ptr<constant> -> i32
  // CHECK: spmd.load {{.*}} read_only {uniform = "block"}
  %fixed = spmd.load %p read_only : !spmd.ptr<global> -> i32
  // CHECK: spmd.atomic {{.*}} {uniform = "no"}
  %old = spmd.atomic add %p, %n : !spmd.ptr<global>, i32
  // CHECK: spmd.alloca {{.*}} {uniform = "no"}
  %array = spmd.alloca 4 align 4 : !spmd.ptr<private>
  return
}

// A branch's results vary as its condition does, whatever its arms yield.
// CHECK-LABEL: func.func @branches
func.func @branches(%n: i32, %m: i32) attributes {spmd.kernel} {
  %lane = spmd.lane_id
  %own = arith.cmpi slt, %lane, %n : i32
  %shared = spmd.any %own
  // CHECK: scf.if
  // CHECK: } {uniform = "gang"}
  %by_gang = scf.if %shared -> i32 { scf.yield %n : i32 } else { scf.yield %m : i32 }
  // CHECK: scf.if
  // CHECK-NEXT: arith.addi {{.*}} {uniform = "block"}
  // CHECK: } {uniform = "no"}
  %by_lane = scf.if %own -> i32 {
    %sum = arith.addi %n, %m : i32
    scf.yield %sum : i32
  } else {
    scf.yield %m : i32
  }
  // CHECK: scf.while
  // CHECK: arith.addi {{.*}} {uniform = "block"}
  // CHECK: } attributes {uniform = "no"}
  %count = scf.while (%i = %n) : (i32) -> i32 {
    %goes_on = arith.cmpi slt, %i, %lane : i32
    scf.condition(%goes_on) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %m : i32
    scf.yield %next : i32
  }
  return
}

// A declared block says which ids a gang shares.
// CHECK-LABEL: func.func @rows_of_64
func.func @rows_of_64() attributes {spmd.kernel, spmd.block_size = array<i32: 64, 2, 1>} {
  %c32 = arith.constant 32 : i32
  %c40 = arith.constant 40 : i32
  %x = spmd.thread_id x : i32
  // CHECK: spmd.thread_id y {uniform = "gang"}
  %y = spmd.thread_id y : i32
  // CHECK: spmd.thread_id z {uniform = "block"}
  %z = spmd.thread_id z : i32
  // CHECK: arith.divui {{.*}} {uniform = "gang"}
  %gang = arith.divui %x, %c32 : i32
  // CHECK: arith.cmpi ult, {{.*}} {uniform = "gang"}
  %in_first = arith.cmpi ult, %x, %c32 : i32
  // CHECK: arith.cmpi ule, {{.*}} {uniform = "no"}
  %one_more = arith.cmpi ule, %x, %c32 : i32
  // CHECK: arith.cmpi ult, {{.*}} {uniform = "no"}
  %in_forty = arith.cmpi ult, %x, %c40 : i32
  return
}

// CHECK-LABEL: func.func @rows_of_48
func.func @rows_of_48() attributes {spmd.kernel, spmd.block_size = array<i32: 48, 2, 1>} {
  %c32 = arith.constant 32 : i32
  %x = spmd.thread_id x : i32
  // CHECK: spmd.thread_id y {uniform = "no"}
  %y = spmd.thread_id y : i32
  // CHECK: arith.divui {{.*}} {uniform = "no"}
  %gang = arith.divui %x, %c32 : i32
  return
}

// Any lane may call it with anything.
// CHECK-LABEL: func.func @callee
// CHECK: arith.addi {{.*}} {uniform = "no"}
func.func @callee(%n: i32) -> i32 {
  %twice = arith.addi %n, %n : i32
  return %twice : i32
}
