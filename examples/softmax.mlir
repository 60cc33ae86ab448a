// The softmax of each row of a matrix. A gang takes a row at a time, so any launch covers them all.
//
//   kopt run softmax.mlir --grid=2 --block=128 zeros:f32:1000 random:f32:1000 10 100
func.func @softmax(%out: !spmd.ptr<global>, %in: !spmd.ptr<global>, %rows: i64, %columns: i64)
    attributes {spmd.kernel} {
  %zero = arith.constant 0.0 : f32
  %least = arith.constant 0xFF800000 : f32
  %gang = spmd.task_index : i64
  %gangs = spmd.task_count : i64
  scf.for %row = %gang to %rows step %gangs : i64 {
    %start = arith.muli %row, %columns : i64
    %end = arith.addi %start, %columns : i64

    %own_top = spmd.foreach %i = %start to %end iter_args(%so_far = %least) -> (f32) : i64 {
      %x = spmd.gather %in[%i] : !spmd.ptr<global>, i64 -> f32
      %next = arith.maxnumf %so_far, %x : f32
      spmd.yield %next : f32
    }
    %top = spmd.reduce max %own_top : f32

    %own_sum = spmd.foreach %i = %start to %end iter_args(%so_far = %zero) -> (f32) : i64 {
      %x = spmd.gather %in[%i] : !spmd.ptr<global>, i64 -> f32
      %shifted = arith.subf %x, %top : f32
      %weight = math.exp %shifted : f32
      spmd.scatter %out[%i], %weight : !spmd.ptr<global>, i64, f32
      %next = arith.addf %so_far, %weight : f32
      spmd.yield %next : f32
    }
    %sum = spmd.reduce add %own_sum : f32
    %scale = spmd.rcp %sum : f32

    // Each lane gets the same indices as before, so it reads what it wrote itself.
    spmd.foreach %i = %start to %end : i64 {
      %weight = spmd.gather %out[%i] : !spmd.ptr<global>, i64 -> f32
      %share = arith.mulf %weight, %scale : f32
      spmd.scatter %out[%i], %share : !spmd.ptr<global>, i64, f32
    }
  }
  return
}
