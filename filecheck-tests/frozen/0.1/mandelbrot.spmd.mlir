module {
  func.func private @escape(%arg0: f32, %arg1: f32, %arg2: i32) -> i32 {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %cst = arith.constant 4.000000e+00 : f32
    %0:4 = scf.while (%arg3 = %c0_i32, %arg4 = %arg0, %arg5 = %arg1) : (i32, f32, f32) -> (i32, f32, f32, f32) {
      %1 = arith.mulf %arg4, %arg4 : f32
      %2 = arith.mulf %arg5, %arg5 : f32
      %3 = arith.addf %1, %2 : f32
      %4 = arith.subf %1, %2 : f32
      %5 = arith.cmpf ole, %3, %cst : f32
      %6 = arith.cmpi slt, %arg3, %arg2 : i32
      %7 = arith.andi %5, %6 : i1
      scf.condition(%7) %arg3, %arg4, %arg5, %4 : i32, f32, f32, f32
    } do {
    ^bb0(%arg3: i32, %arg4: f32, %arg5: f32, %arg6: f32):
      %1 = arith.mulf %arg4, %arg5 : f32
      %2 = arith.addf %1, %1 : f32
      %3 = arith.addf %arg6, %arg0 : f32
      %4 = arith.addf %2, %arg1 : f32
      %5 = arith.addi %arg3, %c1_i32 : i32
      scf.yield %5, %3, %4 : i32, f32, f32
    }
    return %0#0 : i32
  }
  func.func private @between(%arg0: f32, %arg1: f32, %arg2: i32, %arg3: i32) -> f32 {
    %0 = arith.sitofp %arg2 : i32 to f32
    %1 = arith.sitofp %arg3 : i32 to f32
    %2 = arith.divf %0, %1 : f32
    %3 = arith.mulf %arg1, %2 : f32
    %4 = arith.addf %arg0, %3 : f32
    return %4 : f32
  }
  func.func private @row(%arg0: !spmd.ptr<global>, %arg1: i32, %arg2: i32, %arg3: i32, %arg4: i32) attributes {spmd.task} {
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant -2.000000e+00 : f32
    %cst_0 = arith.constant 3.000000e+00 : f32
    %cst_1 = arith.constant -1.000000e+00 : f32
    %cst_2 = arith.constant 2.000000e+00 : f32
    %0 = spmd.task_index : i32
    %1 = arith.addi %arg1, %0 : i32
    %2 = call @between(%cst_1, %cst_2, %1, %arg3) : (f32, f32, i32, i32) -> f32
    %3 = arith.muli %1, %arg2 : i32
    spmd.foreach %arg5 = %c0_i32 to %arg2 : i32 {
      %4 = func.call @between(%cst, %cst_0, %arg5, %arg2) : (f32, f32, i32, i32) -> f32
      %5 = func.call @escape(%4, %2, %arg4) : (f32, f32, i32) -> i32
      %6 = arith.addi %3, %arg5 : i32
      spmd.scatter %arg0[%6], %5 : !spmd.ptr<global>, i32, i32
    }
    return
  }
  func.func @mandelbrot(%arg0: !spmd.ptr<global>, %arg1: i32, %arg2: i32, %arg3: i32) attributes {spmd.kernel} {
    %0 = spmd.task_index : i32
    %1 = spmd.task_count : i32
    %2 = arith.ceildivsi %arg2, %1 : i32
    %3 = arith.muli %0, %2 : i32
    %4 = arith.subi %arg2, %3 : i32
    %5 = arith.minsi %2, %4 : i32
    spmd.launch @row[%5] (%arg0, %3, %arg1, %arg2, %arg3) : !spmd.ptr<global>, i32, i32, i32, i32
    spmd.sync
    return
  }
}
