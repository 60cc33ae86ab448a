// RUN: kopt --pipeline=gpu-to-binary %s -o binary.mlir --signatures=kernels.json && FileCheck %s < binary.mlir
// RUN: grep '"first::fill"' kernels.json
// RUN: kopt --pipeline=gpu-to-binary %s --module=second --chip=sm_90 | FileCheck %s --check-prefix=ONE

// The host code lowers with upstream's passes, or with upstream's whole pipeline, with a plan or without.
// RUN: mlir-opt binary.mlir --gpu-to-llvm --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=HOST
// RUN: kopt --pipeline=gpu-to-binary %s --plan=plan.json -o planned.mlir && grep 'launch_func.*__plan' planned.mlir
// RUN: mlir-opt planned.mlir --gpu-lower-to-nvvm-pipeline | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=HOST
// RUN: mlir-opt planned.mlir --gpu-async-region --gpu-to-llvm --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=HOST
// RUN: kopt --pipeline=gpu-to-binary %s --plan=plan.json --bare-ptr \
// RUN:   | mlir-opt --gpu-to-llvm=use-bare-pointers-for-kernels --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=HOST
// HOST-DAG: call ptr @mgpuModuleLoadJIT
// HOST-DAG: call void @mgpuLaunchKernel

// RUN: echo 'func.func private @host()' | exits 1 kopt --pipeline=gpu-to-binary | grep 'needs a gpu.module'

module attributes {gpu.container_module} {
  // Nothing in the host code is folded, and a gpu.launch is outlined.
  // CHECK-LABEL: func.func @host
  // CHECK: arith.addi
  // CHECK: gpu.launch_func @first::@fill
  // CHECK: gpu.launch_func @second::@fill
  // CHECK: gpu.launch_func @host_kernel::@host_kernel
  // CHECK: gpu.binary @host_kernel {{.*}}.entry host_kernel(
  func.func @host(%data: memref<1024xf32>, %x: f32) {
    %one = arith.constant 1 : index
    %half = arith.constant 512 : index
    %count = arith.addi %half, %half : index
    gpu.launch_func @first::@fill blocks in (%count, %one, %one) threads in (%one, %one, %one) args(%data : memref<1024xf32>, %x : f32)
    gpu.launch_func @second::@fill blocks in (%one, %one, %one) threads in (%one, %one, %one)
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one) threads(%tx, %ty, %tz) in (%sx = %half, %sy = %one, %sz = %one) {
      memref.store %x, %data[%tx] : memref<1024xf32>
      gpu.terminator
    }
    return
  }

  // Each module has its own PTX, so the kernels keep their names.
  // CHECK: gpu.binary @first {{.*}}chip = "sm_75"{{.*}}.entry fill(
  // ONE: gpu.module @first
  gpu.module @first {
    gpu.func @fill(%data: memref<1024xf32>, %x: f32) kernel {
      %i = gpu.block_id x
      memref.store %x, %data[%i] : memref<1024xf32>
      gpu.return
    }
  }

  // CHECK: gpu.binary @second {{.*}}.target sm_80{{.*}}.entry fill(
  // ONE: gpu.binary @second {{.*}}.target sm_90
  gpu.module @second [#nvvm.target<chip = "sm_80">] {
    gpu.func @fill() kernel {
      gpu.return
    }
  }
}
