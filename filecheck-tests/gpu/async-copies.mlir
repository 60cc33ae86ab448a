// A loop carries a group's token. Each iteration starts the next copy, and waits for the one before it.
// RUN: run %s --chip=sm_80 iota:i32:12 zeros:i32:12 | FileCheck %s
// CHECK: arg1: {{.*}} = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0]

// RUN: ptx %s --chip=sm_80 | FileCheck %s --check-prefix=PTX
// PTX: .shared .align 32
// PTX: cp.async.ca.shared.global {{.*}}, 16;
// PTX: cp.async.commit_group;
// PTX: cp.async.cg.shared.global {{.*}}, 16, {{.*}};
// PTX: cp.async.wait_group 1;
// PTX: cp.async.wait_group 0;

// The interpreter reports a read of what has not been waited for.
// RUN: sed 's/numGroups = 1/numGroups = 2/' %s > early.mlir
// RUN: exits 1 kopt run early.mlir --on=interp --chip=sm_80 iota:i32:12 zeros:i32:12 | FileCheck %s --check-prefix=EARLY
// EARLY: error: {{.*}}written

!staged = memref<12xi32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  gpu.func @k(%in: memref<12xi32>, %out: memref<12xi32>) workgroup(%staged: !staged) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c10 = arith.constant 10 : index
    %copy = nvgpu.device_async_copy %in[%c0], %staged[%c0], 4 : memref<12xi32> to !staged
    %first = nvgpu.device_async_create_group %copy
    %last = scf.for %i = %c0 to %c8 step %c4 iter_args(%group = %first) -> !nvgpu.device.async.token {
      %ahead = arith.addi %i, %c4 : index
      %left = arith.subi %c10, %ahead : index
      %count = arith.minsi %left, %c4 : index
      %more = nvgpu.device_async_copy %in[%ahead], %staged[%ahead], 4, %count {bypassL1} : memref<12xi32> to !staged
      %next = nvgpu.device_async_create_group %more
      nvgpu.device_async_wait %group {numGroups = 1 : i32}
      %values = vector.load %staged[%i] : !staged, vector<4xi32>
      vector.store %values, %out[%i] : memref<12xi32>, vector<4xi32>
      scf.yield %next : !nvgpu.device.async.token
    }
    nvgpu.device_async_wait %last
    %rest = vector.load %staged[%c8] : !staged, vector<4xi32>
    vector.store %rest, %out[%c8] : memref<12xi32>, vector<4xi32>
    gpu.return
  }
}
