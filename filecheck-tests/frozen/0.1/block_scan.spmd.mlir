module {
  spmd.global shared @totals size 4096 align 4
  func.func @block_scan(%arg0: !spmd.ptr<global>, %arg1: !spmd.ptr<global>) attributes {spmd.kernel} {
    %c0_i32 = arith.constant 0 : i32
    %0 = spmd.global_id x : i64
    %1 = spmd.gather %arg1[%0] : !spmd.ptr<global>, i64 -> i32
    %2 = spmd.inclusive_scan add %1 : i32
    %3 = spmd.address_of @totals : !spmd.ptr<shared>
    %4 = spmd.gang_id
    %5 = spmd.lane_id
    %6 = arith.cmpi eq, %5, %c0_i32 : i32
    %7 = spmd.reduce add %1 : i32
    spmd.scatter %3[%4], %7 if %6 : !spmd.ptr<shared>, i32, i32
    spmd.barrier block
    %8 = spmd.foreach %arg2 = %c0_i32 to %4 iter_args(%arg3 = %c0_i32) -> (i32) : i32 {
      %11 = spmd.gather %3[%arg2] : !spmd.ptr<shared>, i32 -> i32
      %12 = arith.addi %arg3, %11 : i32
      spmd.yield %12 : i32
    }
    %9 = spmd.reduce add %8 : i32
    %10 = arith.addi %9, %2 : i32
    spmd.scatter %arg0[%0], %10 : !spmd.ptr<global>, i64, i32
    return
  }
}
