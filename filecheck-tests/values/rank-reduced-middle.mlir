// A subview that keeps one unit dimension and drops another.
// RUN: expect %s
// run: --block=3 zeros:f32:3 iota:f32:2x3x2x2
// want: arg0 = [15, 19, 23]
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<?xf32>, %a: memref<?x?x?x?xf32>) kernel {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %s = memref.subview %a[1, 0, 1, 0] [1, 3, 1, 2] [1, 1, 1, 1] : memref<?x?x?x?xf32> to memref<1x3x2xf32, strided<[?, ?, 1], offset: ?>>
      %x = memref.load %s[%c0, %t, %c1] : memref<1x3x2xf32, strided<[?, ?, 1], offset: ?>>
      memref.store %x, %o[%t] : memref<?xf32>
      gpu.return
    }
  }
}
