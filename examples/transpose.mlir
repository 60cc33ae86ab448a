// An upstream gpu kernel: transposes a matrix of whole 32 x 32 tiles through workgroup memory.
gpu.module @kernels {
  gpu.func @transpose(%out: memref<?x?xf32>, %in: memref<?x?xf32>)
      workgroup(%tile: memref<32x33xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 32, 32, 1>} {
    %side = arith.constant 32 : index
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %value = memref.load %in[%row, %column] : memref<?x?xf32>
    memref.store %value, %tile[%y, %x] : memref<32x33xf32, #gpu.address_space<workgroup>>
    gpu.barrier

    %block_x = gpu.block_id x
    %block_y = gpu.block_id y
    %top = arith.muli %block_x, %side : index
    %left = arith.muli %block_y, %side : index
    %out_row = arith.addi %top, %y : index
    %out_column = arith.addi %left, %x : index
    %turned = memref.load %tile[%x, %y] : memref<32x33xf32, #gpu.address_space<workgroup>>
    memref.store %turned, %out[%out_row, %out_column] : memref<?x?xf32>
    gpu.return
  }
}
