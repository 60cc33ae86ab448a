// RUN: split-file %s parts

// RUN: run parts/mixed.mlir --block=32 iota:f32:32 zeros:f32:2 | FileCheck %s --check-prefix=MIXED
// MIXED: = [2.0, 1.0]
//--- mixed.mlir
gpu.module @kernels {
  func.func private @__nv_sqrtf(f32) -> f32

  gpu.func @k(%in: !llvm.ptr, %out: memref<2xf32>) kernel {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %address = llvm.getelementptr %in[%t] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %x = llvm.load %address : !llvm.ptr -> f32
    %all = arith.constant -1 : i32
    %one = arith.constant 1 : i32
    %last = arith.constant 31 : i32
    %other = nvvm.shfl.sync bfly %all, %x, %one, %last : f32 -> f32
    nvvm.barrier0
    %is_writer = arith.cmpi ule, %t, %one : i32
    scf.if %is_writer {
      %three = arith.constant 3.0 : f32
      %unit = arith.constant 1.0 : f32
      %square = math.fma %other, %three, %unit : f32
      %root = func.call @__nv_sqrtf(%square) : (f32) -> f32
      %i = gpu.thread_id x
      memref.store %root, %out[%i] : memref<2xf32>
    }
    gpu.return
  }
}

// A module that upstream has lowered already gives the same values. Its descriptor is five parameters by then.
// RUN: run parts/plain.mlir --block=40 zeros:f32:2 | FileCheck %s --check-prefix=LOWERED
// RUN: mlir-opt parts/plain.mlir --gpu-lower-to-nvvm-pipeline=cubin-format=llvm --mlir-print-ir-before=gpu-module-to-binary \
// RUN:   -o /dev/null 2> lowered.mlir
// RUN: run lowered.mlir --block=40 zeros:f32:2 same:0 0 2 1 | FileCheck %s --check-prefix=LOWERED
// LOWERED: total 1560, weight -3
// LOWERED: = [0.0, 1560.0]
//--- plain.mlir
gpu.module @kernels {
  memref.global "private" constant @weights : memref<2xi8> = dense<[7, -3]>

  func.func @twice(%x: f32) -> f32 {
    %size = math.absf %x : f32
    %sum = arith.addf %size, %size : f32
    return %sum : f32
  }

  gpu.func @k(%out: memref<2xf32>) kernel {
    %t = gpu.thread_id x
    %number = arith.index_cast %t : index to i32
    %real = arith.sitofp %number : i32 to f32
    %own = func.call @twice(%real) : (f32) -> f32
    %total = gpu.all_reduce add %own uniform {} : (f32) -> f32
    %one = arith.constant 1 : index
    %is_writer = arith.cmpi eq, %t, %one : index
    scf.if %is_writer {
      %weights = memref.get_global @weights : memref<2xi8>
      %weight = memref.load %weights[%t] : memref<2xi8>
      %wide = arith.extsi %weight : i8 to i32
      gpu.printf "total %g, weight %d\n", %total, %wide : f32, i32
      memref.store %total, %out[%t] : memref<2xf32>
    }
    gpu.return
  }
}
