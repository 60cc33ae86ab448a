// Floats of 8 bits are stored and converted. Every byte is extended, and every value near one is rounded, against NumPy.
// RUN: split-file %s parts && cp parts/* .
// RUN: python3 -B %root/filecheck-tests/gpu/include/fp8.py convert.mlir
// RUN: exits 1 kopt add.mlir | FileCheck %s
// CHECK: add.mlir:4:10: error: f8E5M2 is only a storage type; extend it with arith.extf before 'arith.addf'

//--- convert.mlir
gpu.module @m {
  gpu.func @k(%reals: memref<?xf32>, %bytes: memref<?xFP8>, %back: memref<?xf32>) kernel {
    %x = gpu.global_id x
    %two = arith.constant 2 : index
    %first = arith.muli %x, %two : index
    %pair = vector.load %reals[%first] : memref<?xf32>, vector<2xf32>
    %short = arith.truncf %pair : vector<2xf32> to vector<2xFP8>
    vector.store %short, %bytes[%first] : memref<?xFP8>, vector<2xFP8>
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    scf.for %i = %zero to %two step %one {
      %at = arith.addi %first, %i : index
      %byte = memref.load %bytes[%at] : memref<?xFP8>
      %wide = arith.extf %byte : FP8 to f32
      memref.store %wide, %back[%at] : memref<?xf32>
    }
    gpu.return
  }
}

//--- add.mlir
gpu.module @m {
  gpu.func @k(%m: memref<f8E5M2>) kernel {
    %x = memref.load %m[] : memref<f8E5M2>
    %y = arith.addf %x, %x : f8E5M2
    memref.store %y, %m[] : memref<f8E5M2>
    gpu.return
  }
}
