// The running sum of each block's elements, for any size of block.
//
//   kopt run block_scan.mlir --grid=2 --block=200 zeros:i32:400 iota:i32:400

// A total for each gang. On the host, every instance is a gang.
spmd.global shared @totals size 4096 align 4

func.func @block_scan(%out: !spmd.ptr<global>, %in: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %i = spmd.global_id x : i64
  %x = spmd.gather %in[%i] : !spmd.ptr<global>, i64 -> i32
  %in_gang = spmd.inclusive_scan add %x : i32

  %totals = spmd.address_of @totals : !spmd.ptr<shared>
  %gang = spmd.gang_id
  %lane = spmd.lane_id
  %is_first = arith.cmpi eq, %lane, %c0 : i32
  %total = spmd.reduce add %x : i32
  spmd.scatter %totals[%gang], %total if %is_first : !spmd.ptr<shared>, i32, i32
  spmd.barrier block

  // The lanes share out the earlier gangs' totals.
  %part = spmd.foreach %g = %c0 to %gang iter_args(%sum = %c0) -> (i32) : i32 {
    %earlier = spmd.gather %totals[%g] : !spmd.ptr<shared>, i32 -> i32
    %next = arith.addi %sum, %earlier : i32
    spmd.yield %next : i32
  }
  %before = spmd.reduce add %part : i32
  %running = arith.addi %before, %in_gang : i32
  spmd.scatter %out[%i], %running : !spmd.ptr<global>, i64, i32
  return
}
