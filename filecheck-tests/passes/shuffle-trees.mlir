// The first three levels of a tree over 32 elements.
// RUN: kopt %s --spmd-shuffle-trees | FileCheck %s
// CHECK: spmd.barrier block
// CHECK-NOT: spmd.barrier block
// CHECK: spmd.shuffle
// CHECK-NOT: spmd.barrier block
// CHECK: spmd.shuffle
// CHECK-NOT: spmd.barrier block
// CHECK: spmd.shuffle

// Where the block may be narrower than a warp, the tree in memory stays as a fallback.
// RUN: sed 's/, spmd[.]block_size = .*>//' %s | kopt --spmd-shuffle-trees | FileCheck %s --check-prefix=ANY-BLOCK
// ANY-BLOCK: spmd.block_dim x
// ANY-BLOCK-COUNT-3: spmd.shuffle
// ANY-BLOCK: } else {
// ANY-BLOCK-COUNT-2: spmd.barrier block

// The tree stays if the block is too narrow, or if a level has no barrier, adds the wrong element or uses its own id.
// RUN: for edit in 's/i32: 32/i32: 24/' '/Second level$/d' 's/%own, %c32/%own, %c64/' \
// RUN:   's/%a = spmd.load.*/%a = arith.sitofp %id : i64 to f32/'; do \
// RUN:   sed "$edit" %s | kopt --spmd-shuffle-trees | FileCheck %s --check-prefix=KEEP; done
// KEEP: func.func @sum(
// KEEP-NOT: spmd.shuffle

!ptr = !spmd.ptr<shared>

func.func @sum(%tile: !ptr) attributes {spmd.kernel, spmd.block_size = array<i32: 32, 1, 1>} {
  %c4 = arith.constant 4 : i64
  %c8 = arith.constant 8 : i64
  %c16 = arith.constant 16 : i64
  %c32 = arith.constant 32 : i64
  %c64 = arith.constant 64 : i64
  %id = spmd.thread_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %own = spmd.ptradd %tile, %bytes : !ptr

  spmd.barrier block
  %below16 = arith.cmpi slt, %id, %c16 : i64
  scf.if %below16 {
    %partner = spmd.ptradd %own, %c64 : !ptr
    %a = spmd.load %own : !ptr -> f32
    %b = spmd.load %partner : !ptr -> f32
    %sum = arith.addf %a, %b : f32
    spmd.store %own, %sum : !ptr, f32
  }
  spmd.barrier block // Second level
  %below8 = arith.cmpi slt, %id, %c8 : i64
  scf.if %below8 {
    %partner = spmd.ptradd %own, %c32 : !ptr
    %a = spmd.load %own : !ptr -> f32
    %b = spmd.load %partner : !ptr -> f32
    %sum = arith.addf %a, %b : f32
    spmd.store %own, %sum : !ptr, f32
  }
  spmd.barrier block
  %below4 = arith.cmpi slt, %id, %c4 : i64
  scf.if %below4 {
    %partner = spmd.ptradd %own, %c16 : !ptr
    %a = spmd.load %own : !ptr -> f32
    %b = spmd.load %partner : !ptr -> f32
    %sum = arith.addf %a, %b : f32
    spmd.store %own, %sum : !ptr, f32
  }
  return
}
