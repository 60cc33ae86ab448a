// RUN: kopt %s --plan-merge-groups --remarks 2> remarks | FileCheck %s --implicit-check-not=@split__plan1
// RUN: grep '`split__plan1` is dropped: neighbouring work-groups might not reach' remarks

!ptr = !spmd.ptr<global>
!shared = !spmd.ptr<shared>
#same = {axes = [0, 1, 2], instances = [1, 1, 1], regroup = false}
#two = {done = [], layout = #same,
  recipe = {assumptions = [], layout = {axes = [0, 1, 2], instances = [1, 1, 1], groups = [2, 1, 1], regroup = false}}}

spmd.global shared @own size 16 align 4
spmd.global shared @common size 16 align 4

func.func @kernel() attributes {spmd.kernel} {
  return
}

// Both work-groups write `common` alike, so they share it. `own` gets two copies, interleaved.
// CHECK-LABEL: func.func @mirror__plan1(
// CHECK-SAME: groups = [2, 1, 1]
// CHECK-NOT: @own
// CHECK-COUNT-3: spmd.store {{.*}}<shared>
// CHECK-NEXT: spmd.barrier
// CHECK-NOT: spmd.barrier
// CHECK: spmd.global shared @mirror__plan1__shared0 size 32
func.func @mirror__plan1(%out: !ptr, %in: !ptr) attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #two} {
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %own = spmd.address_of @own : !shared
  %common = spmd.address_of @common : !shared
  %id = spmd.global_id x : i64
  %thread = spmd.thread_id x : i64
  %far = arith.muli %id, %c4 : i64
  %here = arith.muli %thread, %c4 : i64
  %from = spmd.ptradd %in, %far : !ptr
  %mine = spmd.ptradd %own, %here : !shared
  %ours = spmd.ptradd %common, %here : !shared
  %x = spmd.load %from : !ptr -> i32
  %place = arith.trunci %thread : i64 to i32
  spmd.store %mine, %x : !shared, i32
  spmd.store %ours, %place : !shared, i32
  spmd.barrier block
  %other = arith.subi %c3, %thread : i64
  %there = arith.muli %other, %c4 : i64
  %p = spmd.ptradd %own, %there : !shared
  %q = spmd.ptradd %common, %there : !shared
  %y = spmd.load %p : !shared -> i32
  %z = spmd.load %q : !shared -> i32
  %sum = arith.addi %y, %z : i32
  %to = spmd.ptradd %out, %far : !ptr
  spmd.store %to, %sum : !ptr, i32
  return
}

func.func @split__plan1(%count: i32) attributes {spmd.kernel, plan.kernel = "kernel", plan.draft = #two} {
  %group = spmd.block_id x : i32
  %is_used = arith.cmpi slt, %group, %count : i32
  scf.if %is_used {
    spmd.barrier block
  }
  return
}
