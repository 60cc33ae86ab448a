// Affine.parallel with an assign reduction.
// RUN: expect %s
// compile:
// refused: cannot reduce
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<1xf32>, %a: memref<1xf32>) kernel {
      %r = affine.parallel (%i) = (0) to (1) reduce ("assign") -> f32 {
        %x = affine.load %a[%i] : memref<1xf32>
        affine.yield %x : f32
      }
      affine.store %r, %o[0] : memref<1xf32>
      gpu.return
    }
  }
}
