!matrix = memref<?x?xf32, strided<[?, ?], offset: ?>>

module attributes {gpu.container_module} {
  func.func @launch_all(%gx: index, %gy: index, %gz: index, %bx: index, %by: index, %bz: index, %to: !matrix, %from: !matrix, %n: i32) {
    gpu.launch_func @kernels::@columns blocks in (%gx, %gy, %gz) threads in (%bx, %by, %bz) args(%to : !matrix, %from : !matrix, %n : i32)
    %stream = gpu.wait async
    %done = gpu.launch_func async [%stream] @kernels::@rows blocks in (%gx, %gy, %gz) threads in (%bx, %by, %bz)
        args(%to : !matrix, %from : !matrix, %n : i32)
    gpu.wait [%done]
    %bytes = arith.constant 4096 : i32
    gpu.launch_func @kernels::@staged blocks in (%gx, %gy, %gz) threads in (%bx, %by, %bz) dynamic_shared_memory_size %bytes
        args(%to : !matrix, %from : !matrix, %n : i32)
    gpu.launch_func @kernels::@sums blocks in (%gx, %gy, %gz) threads in (%bx, %by, %bz) args(%to : !matrix, %from : !matrix, %n : i32)
    return
  }

  gpu.module @kernels {
    func.func @copy(%to: !matrix, %from: !matrix, %row: index, %column: index, %n: i32) {
      %limit = arith.index_cast %n : i32 to index
      %is_inside = arith.cmpi slt, %column, %limit : index
      scf.if %is_inside {
        %value = memref.load %from[%row, %column] : !matrix
        memref.store %value, %to[%row, %column] : !matrix
      }
      return
    }

    gpu.func @columns(%to: !matrix, %from: !matrix, %n: i32) kernel {
      %x = gpu.global_id x
      %y = gpu.global_id y
      func.call @copy(%to, %from, %y, %x, %n) : (!matrix, !matrix, index, index, i32) -> ()
      gpu.return
    }

    // Thread x walks rows, so a plan exchanges the axes.
    gpu.func @rows(%to: !matrix, %from: !matrix, %n: i32) kernel {
      %x = gpu.global_id x
      %y = gpu.global_id y
      func.call @copy(%to, %from, %x, %y, %n) : (!matrix, !matrix, index, index, i32) -> ()
      gpu.return
    }

    // The sum can stay in a register only if the buffers do not overlap.
    gpu.func @sums(%to: !matrix, %from: !matrix, %n: i32) kernel {
      %x = gpu.global_id x
      %y = gpu.global_id y
      %limit = arith.index_cast %n : i32 to index
      affine.for %row = 0 to %limit {
        %value = memref.load %from[%row, %x] : !matrix
        %old = memref.load %to[%y, %x] : !matrix
        %new = arith.addf %old, %value : f32
        memref.store %new, %to[%y, %x] : !matrix
      }
      gpu.return
    }

    // With a barrier, each block must stay one block.
    gpu.func @staged(%to: !matrix, %from: !matrix, %n: i32) kernel {
      %x = gpu.global_id x
      %y = gpu.global_id y
      %value = memref.load %from[%y, %x] : !matrix
      gpu.barrier
      memref.store %value, %to[%y, %x] : !matrix
      gpu.return
    }
  }
}
