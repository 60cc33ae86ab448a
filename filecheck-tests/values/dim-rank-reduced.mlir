// The size of a rank-reducing subview with run-time strides.
// RUN: expect %s
// run: zeros:f32:2 iota:f32:4x3x5 3
// want: arg0 = [27, 3]
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<2xf32>, %a: memref<4x3x5xf32>, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %v = memref.cast %a : memref<4x3x5xf32> to memref<?x?x?xf32, strided<[?, ?, ?], offset: ?>>
      %s = memref.subview %v[1, 0, 2] [1, %n, 1] [1, 1, 1] : memref<?x?x?xf32, strided<[?, ?, ?], offset: ?>> to memref<1x?xf32, strided<[?, ?], offset: ?>>
      %d = memref.dim %s, %c1 : memref<1x?xf32, strided<[?, ?], offset: ?>>
      %e = arith.subi %d, %c1 : index
      %x = memref.load %s[%c0, %e] : memref<1x?xf32, strided<[?, ?], offset: ?>>
      memref.store %x, %o[%c0] : memref<2xf32>
      %i = arith.index_cast %d : index to i32
      %f = arith.sitofp %i : i32 to f32
      memref.store %f, %o[%c1] : memref<2xf32>
      gpu.return
    }
  }
}
