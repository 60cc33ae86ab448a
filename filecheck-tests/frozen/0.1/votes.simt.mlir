module attributes {spmd.chip = "sm_80"} {
  func.func @votes(%arg0: !simt.ptr<global>, %arg1: i1, %arg2: i64) attributes {simt.kernel} {
    %c-1_i32 = arith.constant -1 : i32
    %0 = simt.block_dim x : i32
    %1 = simt.block_dim y : i32
    %2 = simt.block_dim z : i32
    %3 = simt.thread_id z : i32
    %4 = arith.muli %3, %1 : i32
    %5 = simt.thread_id y : i32
    %6 = arith.addi %4, %5 : i32
    %7 = arith.muli %6, %0 : i32
    %8 = simt.thread_id x : i32
    %9 = arith.addi %7, %8 : i32
    %10 = arith.muli %0, %1 : i32
    %11 = arith.muli %10, %2 : i32
    %c-32_i32 = arith.constant -32 : i32
    %12 = arith.andi %9, %c-32_i32 : i32
    %13 = arith.subi %11, %12 : i32
    %c32_i32 = arith.constant 32 : i32
    %14 = arith.subi %c32_i32, %13 : i32
    %c0_i32 = arith.constant 0 : i32
    %15 = arith.maxsi %14, %c0_i32 : i32
    %16 = arith.shrui %c-1_i32, %15 : i32
    %c1_i32 = arith.constant 1 : i32
    %17 = arith.extui %8 : i32 to i64
    %18 = arith.cmpi ult, %17, %arg2 : i64
    %19 = simt.all[%16] %18
    %20 = simt.any[%16] %18
    %21 = simt.ballot[%16] %18
    %22 = simt.grid_dim x : i32
    %23 = simt.match[%16] %17 : i64
    %24 = simt.match_all[%16] %17 : i64
    %25 = arith.andi %21, %22 : i32
    %26 = arith.xori %21, %22 : i32
    %27 = arith.shrsi %26, %c1_i32 : i32
    %28 = arith.addi %25, %27 : i32
    %29 = arith.maxui %28, %23 : i32
    %30 = arith.subi %29, %23 : i32
    %31 = arith.select %19, %30, %28 : i32
    %32 = arith.select %20, %31, %21 : i32
    %33 = arith.select %24, %22, %32 : i32
    simt.store %arg0, %33 : !simt.ptr<global>, i32
    return
  }
}
