// Collapse_shape of a column whose width is 1 only at run time.
// RUN: expect %s
// run: --block=4 zeros:f32:4 iota:f32:4x5 1
// want: arg0 = [2, 7, 12, 17]
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<?xf32>, %a: memref<4x5xf32>, %n: index) kernel {
      %t = gpu.thread_id x
      %s = memref.subview %a[0, 2] [4, %n] [1, 1] : memref<4x5xf32> to memref<4x?xf32, strided<[5, 1], offset: 2>>
      %c = memref.collapse_shape %s [[0, 1]] : memref<4x?xf32, strided<[5, 1], offset: 2>> into memref<?xf32, strided<[?], offset: 2>>
      %x = memref.load %c[%t] : memref<?xf32, strided<[?], offset: 2>>
      memref.store %x, %o[%t] : memref<?xf32>
      gpu.return
    }
  }
}
