// Kernels as upstream's own passes make them from linalg: steps and bounds are parameters, and both have one name.
// RUN: mlir-opt %s --convert-linalg-to-parallel-loops --scf-parallel-loop-tiling='parallel-loop-tile-sizes=2,2 no-min-max-bounds' \
// RUN:   --gpu-map-parallel-loops --convert-parallel-loops-to-gpu --gpu-launch-sink-index-computations --gpu-kernel-outlining \
// RUN:   --canonicalize --cse -o kernels.mlir
// RUN: ptx kernels.mlir --whole-program | FileCheck %s --check-prefix=NAMES
// NAMES: .entry product_kernel__product_kernel(
// NAMES: .entry product_kernel_0__product_kernel(

// RUN: for flag in --no-plan --whole-program ""; do \
// RUN:   run kernels.mlir $flag --kernel=product_kernel_0::product_kernel --grid=2,2 --block=2,2 2 2 iota:i32:3x2 iota:i32:2x3 zeros:i32:3x3 \
// RUN:   | FileCheck %s; \
// RUN: done
// CHECK: = [3, 4, 5, 9, 14, 19, 15, 24, 33]

func.func @product(%a: memref<3x2xi32>, %b: memref<2x3xi32>, %c: memref<3x3xi32>) {
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<3x3xi32>)
  linalg.matmul ins(%a, %b : memref<3x2xi32>, memref<2x3xi32>) outs(%c : memref<3x3xi32>)
  return
}
