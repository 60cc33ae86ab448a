module {
  func.func @mandelbrot(%arg0: !simt.ptr<global>, %arg1: i32, %arg2: i32, %arg3: i32) attributes {simt.kernel} {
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
    %c4_i64 = arith.constant 4 : i64
    %cst = arith.constant 4.000000e+00 : f32
    %cst_0 = arith.constant -2.000000e+00 : f32
    %cst_1 = arith.constant 3.000000e+00 : f32
    %cst_2 = arith.constant -1.000000e+00 : f32
    %cst_3 = arith.constant 2.000000e+00 : f32
    %c5_i32 = arith.constant 5 : i32
    %c31_i32 = arith.constant 31 : i32
    %c1_i32 = arith.constant 1 : i32
    %17 = arith.addi %11, %c31_i32 : i32
    %18 = arith.shrui %17, %c5_i32 : i32
    %19 = arith.shrui %9, %c5_i32 : i32
    %20 = simt.block_id z : i32
    %21 = simt.grid_dim y : i32
    %22 = arith.muli %20, %21 : i32
    %23 = simt.block_id y : i32
    %24 = arith.addi %22, %23 : i32
    %25 = simt.grid_dim x : i32
    %26 = arith.muli %25, %18 : i32
    %27 = arith.muli %24, %26 : i32
    %28 = simt.block_id x : i32
    %29 = arith.muli %28, %18 : i32
    %30 = arith.addi %29, %19 : i32
    %31 = arith.addi %27, %30 : i32
    %32 = arith.muli %26, %21 : i32
    %33 = simt.grid_dim z : i32
    %34 = arith.muli %32, %33 : i32
    %35 = arith.ceildivsi %arg2, %34 : i32
    %36 = arith.muli %31, %35 : i32
    %37 = arith.subi %arg2, %36 : i32
    %38 = arith.minsi %35, %37 : i32
    simt.warp_sync[%16]
    %39 = arith.sitofp %arg2 : i32 to f32
    %40 = arith.maxsi %arg1, %c0_i32 : i32
    %41 = arith.sitofp %arg1 : i32 to f32
    scf.for %arg4 = %c0_i32 to %38 step %c1_i32  : i32 {
      %42 = arith.addi %36, %arg4 : i32
      %43 = arith.sitofp %42 : i32 to f32
      %44 = arith.divf %43, %39 : f32
      %45 = arith.mulf %44, %cst_3 : f32
      %46 = arith.addf %45, %cst_2 : f32
      %47 = arith.muli %42, %arg1 : i32
      %48 = simt.lower_lanes
      %49 = arith.andi %16, %48 : i32
      %50 = math.ctpop %49 : i32
      %51 = math.ctpop %16 : i32
      scf.for unsigned %arg5 = %50 to %40 step %51  : i32 {
        %52 = arith.sitofp %arg5 : i32 to f32
        %53 = arith.divf %52, %41 : f32
        %54 = arith.mulf %53, %cst_1 : f32
        %55 = arith.addf %54, %cst_0 : f32
        %56:4 = scf.while (%arg6 = %c0_i32, %arg7 = %55, %arg8 = %46) : (i32, f32, f32) -> (i32, f32, f32, f32) {
          %61 = arith.mulf %arg7, %arg7 : f32
          %62 = arith.mulf %arg8, %arg8 : f32
          %63 = arith.addf %61, %62 : f32
          %64 = arith.subf %61, %62 : f32
          %65 = arith.cmpf ole, %63, %cst : f32
          %66 = arith.cmpi slt, %arg6, %arg3 : i32
          %67 = arith.andi %65, %66 : i1
          scf.condition(%67) %arg6, %arg7, %arg8, %64 : i32, f32, f32, f32
        } do {
        ^bb0(%arg6: i32, %arg7: f32, %arg8: f32, %arg9: f32):
          %61 = arith.mulf %arg7, %arg8 : f32
          %62 = arith.addf %61, %61 : f32
          %63 = arith.addf %arg9, %55 : f32
          %64 = arith.addf %62, %46 : f32
          %65 = arith.addi %arg6, %c1_i32 : i32
          scf.yield %65, %63, %64 : i32, f32, f32
        }
        %57 = arith.addi %47, %arg5 : i32
        %58 = arith.extsi %57 : i32 to i64
        %59 = arith.muli %58, %c4_i64 : i64
        %60 = simt.ptradd %arg0, %59 : !simt.ptr<global>
        simt.store %60, %56#0 : !simt.ptr<global>, i32
      }
    }
    simt.warp_sync[%16]
    return
  }
}
