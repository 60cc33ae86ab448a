// Without the flag, another module may launch the kernel with any arguments.
// RUN: ptx %s --module=same | FileCheck %s --check-prefix=OPEN
// RUN: run %s --kernel=same::k --block=2 zeros:i64:8 3 1 | grep -F '[1, 0, 0, 1, 0, 0, 0, 0]'
// OPEN-NOT: .reqntid
// OPEN: ld.param{{.*}}k_param_5

// RUN: kopt %s --pipeline=import --whole-program | FileCheck %s
// RUN: run %s --whole-program --kernel=same::k zeros:i64:8 2 7 | grep -F '[7, 0, 7, 0, 7, 0, 7, 0]'
// RUN: kopt %s --pipeline=gpu-to-binary --whole-program | grep 'gpu.binary @same.*\.reqntid 4, 1, 1'

module attributes {gpu.container_module} {
  func.func @host(%data: memref<8xindex>) {
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %four = arith.addi %two, %two : index
    %any = memref.cast %data : memref<8xindex> to memref<?xindex, strided<[?], offset: ?>>
    gpu.launch_func @same::@k blocks in (%one, %one, %one) threads in (%four, %one, %one)
        args(%any : memref<?xindex, strided<[?], offset: ?>>, %two : index, %one : index)
    gpu.launch_func @same::@k blocks in (%one, %one, %one) threads in (%four, %one, %one)
        args(%any : memref<?xindex, strided<[?], offset: ?>>, %two : index, %two : index)
    gpu.launch_func @different::@k blocks in (%one, %one, %one) threads in (%four, %one, %one) args(%data : memref<8xindex>, %one : index)
    gpu.launch_func @different::@k blocks in (%one, %one, %one) threads in (%two, %one, %one) args(%data : memref<8xindex>, %two : index)
    return
  }

  // The parameters stay. The block, the descriptor and the step are known, and the last argument is not.
  // CHECK-LABEL: func.func @same__k
  // CHECK-SAME: %arg6: index) attributes {spmd.block_size = array<i32: 4, 1, 1>
  // CHECK-NOT: %arg{{[2-5]}}
  // CHECK: spmd.store {{.*}}%arg6
  gpu.module @same {
    gpu.func @k(%data: memref<?xindex, strided<[?], offset: ?>>, %step: index, %value: index) kernel {
      %t = gpu.thread_id x
      %i = arith.muli %t, %step : index
      memref.store %value, %data[%i] : memref<?xindex, strided<[?], offset: ?>>
      gpu.return
    }
  }

  // CHECK-LABEL: func.func @different__k
  // CHECK-NOT: spmd.block_size
  // CHECK: spmd.store {{.*}}%arg5
  gpu.module @different {
    gpu.func @k(%data: memref<8xindex>, %value: index) kernel {
      %t = gpu.thread_id x
      memref.store %value, %data[%t] : memref<8xindex>
      gpu.return
    }
  }
}
