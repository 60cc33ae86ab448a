// An exclusive scan leaves out the lane's own term, so that may be poison.

// RUN: kopt check %s --chip=sm_75 --grid=3,1,1 --block=4,1,1 -6 iota:i64:12 iota:i64:12
func.func @random(%v1: i64, %p1: !spmd.ptr<global>, %p2: !spmd.ptr<global>) attributes {spmd.kernel} {
  %v0 = spmd.global_id x : i32
  %v2 = arith.extsi %v0 : i32 to i64
  %v3 = arith.constant 8 : i64
  %v4 = arith.muli %v2, %v3 : i64
  %v5 = spmd.ptradd %p1, %v4 : !spmd.ptr<global>
  %v6 = spmd.load %v5 : !spmd.ptr<global> -> i64
  %v7 = arith.addi %v1, %v6 overflow<nuw> : i64
  %v8 = spmd.exclusive_scan add %v7 : i64
  %v9 = arith.extsi %v0 : i32 to i64
  %v10 = arith.constant 8 : i64
  %v11 = arith.muli %v9, %v10 : i64
  %v12 = spmd.ptradd %p2, %v11 : !spmd.ptr<global>
  spmd.store %v12, %v8 : !spmd.ptr<global>, i64
  return
}
