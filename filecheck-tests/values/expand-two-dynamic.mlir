// Expand_shape into two run-time sizes.
// RUN: expect %s
// run: --block=3 zeros:f32:3 iota:f32:12 3 4
// want: arg0 = [1, 5, 9]
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<?xf32>, %a: memref<?xf32>, %m: index, %n: index) kernel {
      %t = gpu.thread_id x
      %c1 = arith.constant 1 : index
      %e = memref.expand_shape %a [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
      %x = memref.load %e[%t, %c1] : memref<?x?xf32>
      memref.store %x, %o[%t] : memref<?xf32>
      gpu.return
    }
  }
}
