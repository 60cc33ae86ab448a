// A linalg.matmul of any size, as mlir-opt maps it to one-thread blocks, and one that is tiled into vector.contracts.
// RUN: python3 -B %root/filecheck-tests/plan/include/memrefs.py %s 64 128 40 --grid=64,128 --block=1
// RUN: python3 -B %root/filecheck-tests/plan/include/memrefs.py %root/benches/generated/matmul_f16_contract.mlir \
// RUN:   64 64 32 --grid=2,2 --block=8,8
module attributes {gpu.container_module} {
  func.func @mm(%arg0: memref<?x?xf16>, %arg1: memref<?x?xf16>, %arg2: memref<?x?xf32>) {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?xf16>
    %dim_0 = memref.dim %arg1, %c1 : memref<?x?xf16>
    gpu.launch_func  @mm_kernel::@mm_kernel blocks in (%dim, %dim_0, %c1) threads in (%c1, %c1, %c1)  args(%arg0 : memref<?x?xf16>, %arg1 : memref<?x?xf16>, %arg2 : memref<?x?xf32>)
    return
  }
  gpu.module @mm_kernel {
    gpu.func @mm_kernel(%arg0: memref<?x?xf16>, %arg1: memref<?x?xf16>, %arg2: memref<?x?xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %dim = memref.dim %arg0, %c1 : memref<?x?xf16>
      scf.for %arg3 = %c0 to %dim step %c1 {
        %0 = memref.load %arg0[%block_id_x, %arg3] : memref<?x?xf16>
        %1 = memref.load %arg1[%arg3, %block_id_y] : memref<?x?xf16>
        %2 = memref.load %arg2[%block_id_x, %block_id_y] : memref<?x?xf32>
        %3 = arith.extf %0 : f16 to f32
        %4 = arith.extf %1 : f16 to f32
        %5 = arith.mulf %3, %4 : f32
        %6 = arith.addf %2, %5 : f32
        memref.store %6, %arg2[%block_id_x, %block_id_y] : memref<?x?xf32>
      }
      gpu.return
    }
  }
}
