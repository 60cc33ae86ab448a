// Fragments pass through calls and selects, and wmma's accesses stay in order with plain ones.
// A leadDimension of 0 repeats a row.
// RUN: ON="sim $GPU" run %s --block=32 zeros:f32:2 1 | FileCheck %s
// CHECK: = [14.0, 6.0]

// RUN: ptx %s --chip=sm_70 | FileCheck %s --check-prefix=PTX
// PTX: .global .align 32 .b8 bias
// PTX: .shared .align 32

!t = !gpu.mma_matrix<16x16xf32, "COp">
!s = memref<16x16xf32, 3>
gpu.module @m {
  memref.global "private" constant @bias : memref<16xf32> =
    dense<[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.]>
  func.func @twice(%x: !t) -> !t {
    %y = gpu.subgroup_mma_elementwise addf %x, %x : (!t, !t) -> !t
    return %y : !t
  }
  gpu.func @k(%out: memref<2xf32>, %flag: i1) workgroup(%s: !s) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %seven = arith.constant 7.0 : f32
    %bias = memref.get_global @bias : memref<16xf32>
    %row = gpu.subgroup_mma_load_matrix %bias[%c0] {leadDimension = 0 : index} : memref<16xf32> -> !t
    gpu.subgroup_mma_store_matrix %row, %s[%c0, %c0] {leadDimension = 16 : index} : !t, !s
    gpu.barrier
    %lane = gpu.lane_id
    %is_first = arith.cmpi eq, %lane, %c0 : index
    scf.if %is_first {
      memref.store %seven, %s[%c1, %c1] : !s
    }
    gpu.barrier
    %tile = gpu.subgroup_mma_load_matrix %s[%c0, %c0] {leadDimension = 16 : index} : !s -> !t
    %doubled = func.call @twice(%tile) : (!t) -> !t
    %chosen = arith.select %flag, %doubled, %row : !t
    gpu.barrier
    gpu.subgroup_mma_store_matrix %chosen, %s[%c0, %c0] {leadDimension = 16 : index} : !t, !s
    gpu.barrier
    scf.if %is_first {
      %changed = memref.load %s[%c1, %c1] : !s
      %kept = memref.load %s[%c1, %c3] : !s
      memref.store %changed, %out[%c0] : memref<2xf32>
      memref.store %kept, %out[%c1] : memref<2xf32>
    }
    gpu.return
  }
}
