// Affine ceildiv of the least integer.
// RUN: expect %s
// run: --block=3 zeros:i64:3 list:i64:-9223372036854775808,-7,100
// want: arg0 = [-3074457345618258602, -2, 10]
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%o: memref<?xi64>, %a: memref<?xi64>) kernel {
      %t = gpu.thread_id x
      %x = memref.load %a[%t] : memref<?xi64>
      %i = arith.index_cast %x : i64 to index
      %d = affine.min affine_map<()[s0] -> (s0 ceildiv 3, 10)>()[%i]
      %r = arith.index_cast %d : index to i64
      memref.store %r, %o[%t] : memref<?xi64>
      gpu.return
    }
  }
}
