module attributes {spmd.chip = "sm_80"} {
  func.func @lanes(%arg0: !simt.ptr<global>, %arg1: f32, %arg2: i1) attributes {simt.kernel} {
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
    %c5_i32 = arith.constant 5 : i32
    %c31_i32 = arith.constant 31 : i32
    %17 = arith.shrui %9, %c5_i32 : i32
    %18 = arith.addi %11, %c31_i32 : i32
    %19 = arith.shrui %18, %c5_i32 : i32
    %20 = simt.lower_lanes
    %21 = arith.andi %16, %20 : i32
    %22 = simt.lane_id
    %23 = arith.addi %22, %17 : i32
    %24 = arith.bitcast %arg1 : f32 to i32
    %result = simt.shuffle idx[%16] %24, %23
    %25 = arith.bitcast %result : i32 to f32
    %26 = arith.addi %22, %19 : i32
    %27 = arith.bitcast %25 : f32 to i32
    %result_0 = simt.shuffle idx[%16] %27, %26
    return
  }
  func.func @memory(%arg0: !simt.ptr<global>, %arg1: i32, %arg2: i1) attributes {simt.kernel} {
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
    %cst = arith.constant 1.000000e+00 : f32
    %c8_i64 = arith.constant 8 : i64
    %c12_i64 = arith.constant 12 : i64
    %c256_i64 = arith.constant 256 : i64
    %c128_i64 = arith.constant 128 : i64
    %c2_i32 = arith.constant 2 : i32
    %c1_i32 = arith.constant 1 : i32
    %c64_i32 = arith.constant 64 : i32
    %c3_i32 = arith.constant 3 : i32
    %c4_i64 = arith.constant 4 : i64
    scf.if %arg2 {
      %36 = simt.load %arg0 : !simt.ptr<global> -> f32
      simt.store %arg0, %36 : !simt.ptr<global>, f32
    }
    %17 = arith.extsi %arg1 : i32 to i64
    %18 = arith.muli %17, %c4_i64 : i64
    %19 = simt.ptradd %arg0, %18 : !simt.ptr<global>
    %20 = simt.load %19 : !simt.ptr<global> -> f32
    scf.if %arg2 {
      simt.store %19, %20 : !simt.ptr<global>, f32
    }
    %21 = simt.lower_lanes
    %22 = arith.andi %16, %21 : i32
    %23 = math.ctpop %22 : i32
    %24 = arith.extsi %23 : i32 to i64
    %25 = arith.muli %24, %c4_i64 : i64
    %26 = simt.ptradd %arg0, %25 : !simt.ptr<global>
    %27 = simt.load %26 : !simt.ptr<global> -> f32
    %28 = arith.select %arg2, %23, %c0_i32 : i32
    scf.if %arg2 {
      %36 = arith.extsi %28 : i32 to i64
      %37 = arith.muli %36, %c4_i64 : i64
      %38 = simt.ptradd %arg0, %37 : !simt.ptr<global>
      simt.store %38, %27 : !simt.ptr<global>, f32
    }
    %29 = simt.lane_id
    %30 = arith.cmpi eq, %16, %c-1_i32 : i32
    %31 = arith.extsi %29 : i32 to i64
    %32:3 = scf.if %30 -> (f32, f32, f32) {
      %36 = arith.addi %29, %c32_i32 : i32
      %37 = arith.remui %36, %c3_i32 : i32
      %38 = arith.addi %29, %c64_i32 : i32
      %39 = arith.remui %38, %c3_i32 : i32
      %40 = arith.muli %29, %c3_i32 : i32
      %41 = arith.addi %40, %c1_i32 : i32
      %42 = arith.addi %40, %c2_i32 : i32
      simt.warp_sync[%c-1_i32]
      %43 = arith.muli %31, %c4_i64 : i64
      %44 = simt.ptradd %arg0, %43 : !simt.ptr<global>
      %45 = simt.load %44 : !simt.ptr<global> -> f32
      %46 = simt.ptradd %44, %c128_i64 : !simt.ptr<global>
      %47 = simt.load %46 : !simt.ptr<global> -> f32
      %48 = simt.ptradd %44, %c256_i64 : !simt.ptr<global>
      %49 = simt.load %48 : !simt.ptr<global> -> f32
      simt.warp_sync[%c-1_i32]
      %50 = arith.cmpi eq, %37, %c0_i32 : i32
      %51 = arith.cmpi eq, %39, %c0_i32 : i32
      %52 = arith.select %50, %47, %45 : f32
      %53 = arith.select %51, %49, %52 : f32
      %54 = arith.bitcast %53 : f32 to i32
      %result = simt.shuffle idx[%c-1_i32] %54, %40
      %55 = arith.bitcast %result : i32 to f32
      %56 = arith.cmpi eq, %37, %c1_i32 : i32
      %57 = arith.cmpi eq, %39, %c1_i32 : i32
      %58 = arith.select %56, %47, %45 : f32
      %59 = arith.select %57, %49, %58 : f32
      %60 = arith.bitcast %59 : f32 to i32
      %result_0 = simt.shuffle idx[%c-1_i32] %60, %41
      %61 = arith.bitcast %result_0 : i32 to f32
      %62 = arith.cmpi eq, %37, %c2_i32 : i32
      %63 = arith.cmpi eq, %39, %c2_i32 : i32
      %64 = arith.select %62, %47, %45 : f32
      %65 = arith.select %63, %49, %64 : f32
      %66 = arith.bitcast %65 : f32 to i32
      %result_1 = simt.shuffle idx[%c-1_i32] %66, %42
      %67 = arith.bitcast %result_1 : i32 to f32
      scf.yield %55, %61, %67 : f32, f32, f32
    } else {
      %36 = arith.muli %31, %c12_i64 : i64
      %37 = simt.ptradd %arg0, %36 : !simt.ptr<global>
      %38 = simt.load %37 : !simt.ptr<global> -> f32
      %39 = simt.ptradd %37, %c4_i64 : !simt.ptr<global>
      %40 = simt.load %39 : !simt.ptr<global> -> f32
      %41 = simt.ptradd %37, %c8_i64 : !simt.ptr<global>
      %42 = simt.load %41 : !simt.ptr<global> -> f32
      scf.yield %38, %40, %42 : f32, f32, f32
    }
    %33 = simt.dynamic_shared : !simt.ptr<shared>
    scf.if %30 {
      %36 = arith.divui %29, %c3_i32 : i32
      %37 = arith.remui %29, %c3_i32 : i32
      %38 = arith.addi %29, %c32_i32 : i32
      %39 = arith.divui %38, %c3_i32 : i32
      %40 = arith.remui %38, %c3_i32 : i32
      %41 = arith.addi %29, %c64_i32 : i32
      %42 = arith.divui %41, %c3_i32 : i32
      %43 = arith.remui %41, %c3_i32 : i32
      %44 = arith.cmpi eq, %40, %c0_i32 : i32
      %45 = arith.cmpi eq, %43, %c0_i32 : i32
      %46 = arith.select %44, %39, %36 : i32
      %47 = arith.select %45, %42, %46 : i32
      %48 = arith.bitcast %32#2 : f32 to i32
      %result = simt.shuffle idx[%c-1_i32] %48, %47
      %49 = arith.bitcast %result : i32 to f32
      %50 = arith.cmpi eq, %40, %c1_i32 : i32
      %51 = arith.cmpi eq, %43, %c1_i32 : i32
      %52 = arith.select %50, %39, %36 : i32
      %53 = arith.select %51, %42, %52 : i32
      %54 = arith.bitcast %32#1 : f32 to i32
      %result_0 = simt.shuffle idx[%c-1_i32] %54, %53
      %55 = arith.bitcast %result_0 : i32 to f32
      %56 = arith.cmpi eq, %40, %c2_i32 : i32
      %57 = arith.cmpi eq, %43, %c2_i32 : i32
      %58 = arith.select %56, %39, %36 : i32
      %59 = arith.select %57, %42, %58 : i32
      %60 = arith.bitcast %32#0 : f32 to i32
      %result_1 = simt.shuffle idx[%c-1_i32] %60, %59
      %61 = arith.bitcast %result_1 : i32 to f32
      %62 = arith.cmpi eq, %37, %c1_i32 : i32
      %63 = arith.cmpi eq, %37, %c2_i32 : i32
      %64 = arith.select %62, %55, %49 : f32
      %65 = arith.select %63, %61, %64 : f32
      %66 = arith.select %50, %55, %49 : f32
      %67 = arith.select %56, %61, %66 : f32
      %68 = arith.select %51, %55, %49 : f32
      %69 = arith.select %57, %61, %68 : f32
      simt.warp_sync[%c-1_i32]
      %70 = arith.muli %31, %c4_i64 : i64
      %71 = simt.ptradd %33, %70 : !simt.ptr<shared>
      simt.store %71, %65 : !simt.ptr<shared>, f32
      %72 = simt.ptradd %71, %c128_i64 : !simt.ptr<shared>
      simt.store %72, %67 : !simt.ptr<shared>, f32
      %73 = simt.ptradd %71, %c256_i64 : !simt.ptr<shared>
      simt.store %73, %69 : !simt.ptr<shared>, f32
      simt.warp_sync[%c-1_i32]
    } else {
      %36 = arith.muli %31, %c12_i64 : i64
      %37 = simt.ptradd %33, %36 : !simt.ptr<shared>
      simt.store %37, %32#2 : !simt.ptr<shared>, f32
      %38 = simt.ptradd %37, %c4_i64 : !simt.ptr<shared>
      simt.store %38, %32#1 : !simt.ptr<shared>, f32
      %39 = simt.ptradd %37, %c8_i64 : !simt.ptr<shared>
      simt.store %39, %32#0 : !simt.ptr<shared>, f32
    }
    simt.prefetch %arg0 : !simt.ptr<global>
    %34 = simt.approx div %cst, %32#0
    %35 = simt.clock
    simt.print "%d: %f\0A", %35, %34 : i64, f32
    simt.print "done\0A"
    scf.if %arg2 {
    } else {
      simt.abort "too far"
    }
    return
  }
  func.func @tasks(%arg0: !simt.ptr<global>, %arg1: f32, %arg2: i32) attributes {simt.kernel} {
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
    %c1_i32 = arith.constant 1 : i32
    simt.warp_sync[%16]
    %17 = arith.muli %arg2, %arg2 : i32
    scf.for %arg3 = %c0_i32 to %arg2 step %c1_i32  : i32 {
      %18 = arith.maxsi %17, %arg3 : i32
      %19 = arith.subi %18, %arg3 : i32
      scf.for %arg4 = %c0_i32 to %arg2 step %c1_i32  : i32 {
        %20 = simt.lower_lanes
        %21 = arith.andi %16, %20 : i32
        %22 = math.ctpop %21 : i32
        %23 = math.ctpop %16 : i32
        %24 = scf.for unsigned %arg5 = %22 to %19 step %23 iter_args(%arg6 = %arg1) -> (f32)  : i32 {
          %25 = arith.addf %arg6, %arg1 : f32
          scf.yield %25 : f32
        }
        scf.for unsigned %arg5 = %22 to %19 step %23  : i32 {
          %25 = arith.addi %arg3, %arg5 overflow<nsw> : i32
          %26 = arith.extsi %25 : i32 to i64
          %27 = arith.muli %26, %c4_i64 : i64
          %28 = simt.ptradd %arg0, %27 : !simt.ptr<global>
          simt.store %28, %24 : !simt.ptr<global>, f32
        }
      }
    }
    simt.warp_sync[%16]
    return
  }
}
