// RUN: kopt --pipeline=import %s | FileCheck %s --implicit-check-not=memref.
// RUN: mlir-opt --emit-bytecode %s -o memrefs.mlirbc && kopt --pipeline=import memrefs.mlirbc | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

gpu.module @kernels {
  // CHECK-DAG: spmd.global shared @attributions.shared0 size 128 align 16
  // CHECK-DAG: spmd.global constant @weights size 4 align 4 = "\01\00\FE\FF"
  memref.global "private" constant @weights : memref<2xi16> = dense<[1, -2]>

  // A descriptor is two pointers, an offset, the sizes and the strides.
  // CHECK-LABEL: func.func @strided
  // CHECK-SAME: {spmd.memref = memref<?x?xf32, strided<[?, ?], offset: ?>>},
  // CHECK-SAME: %arg1: !spmd.ptr<global> {spmd.align = 4 : i64}, %arg2: index, %arg3: index, %arg4: index, %arg5: index, %arg6: index, %arg7: index)
  // CHECK: [[ROW:%.*]] = arith.muli %arg7, %arg5
  // CHECK: [[COLUMN:%.*]] = arith.muli %arg4, %arg6
  // CHECK: [[START:%.*]] = arith.addi %arg2, [[ROW]]
  // CHECK: arith.addi [[START]], [[COLUMN]]
  // CHECK: spmd.ptradd %arg1
  gpu.func @strided(%m: memref<?x?xf32, strided<[?, ?], offset: ?>>, %i: index) kernel {
    %one = arith.constant 1 : index
    %columns = memref.dim %m, %one : memref<?x?xf32, strided<[?, ?], offset: ?>>
    %zero = arith.constant 0.0 : f32
    memref.store %zero, %m[%i, %columns] : memref<?x?xf32, strided<[?, ?], offset: ?>>
    gpu.return
  }

  // Element [1, 1] of the view is [3, 5] of the whole: 29 floats in.
  // PTX-LABEL: .entry view
  // PTX: st.global.b32 [%{{.*}}+116]
  gpu.func @view(%m: memref<8x8xf32>, %x: f32) kernel {
    %one = arith.constant 1 : index
    %part = memref.subview %m[2, 3] [2, 2] [1, 2] : memref<8x8xf32> to memref<2x2xf32, strided<[8, 2], offset: 19>>
    memref.store %x, %part[%one, %one] : memref<2x2xf32, strided<[8, 2], offset: 19>>
    gpu.return
  }

  // CHECK-LABEL: func.func @attributions
  // CHECK: spmd.address_of @attributions.shared0
  // CHECK: spmd.alloca 8
  // CHECK: spmd.barrier block
  // CHECK: spmd.atomic umin
  gpu.func @attributions(%out: memref<i32>, %i: index)
      workgroup(%tile: memref<32xi32, #gpu.address_space<workgroup>>)
      private(%own: memref<4xi16, #gpu.address_space<private>>) kernel {
    %weights = memref.get_global @weights : memref<2xi16>
    %weight = memref.load %weights[%i] : memref<2xi16>
    memref.store %weight, %own[%i] : memref<4xi16, #gpu.address_space<private>>
    gpu.barrier
    %x = memref.load %tile[%i] : memref<32xi32, #gpu.address_space<workgroup>>
    %old = memref.atomic_rmw minu %x, %out[] : (i32, memref<i32>) -> i32
    gpu.return
  }

  // A memref with no address space may be either buffer.
  // CHECK-LABEL: func.func @chosen
  // CHECK-DAG: spmd.cast %{{.*}} : !spmd.ptr<private> to !spmd.ptr<generic>
  // CHECK-DAG: spmd.cast %arg1 : !spmd.ptr<global> to !spmd.ptr<generic>
  // CHECK: spmd.vstore {{.*}} : !spmd.ptr<generic>, vector<2xf32>
  gpu.func @chosen(%m: memref<4xf32>, %which: i1, %v: vector<2xf32>) kernel {
    %own = memref.alloca() : memref<4xf32>
    %either = arith.select %which, %m, %own : memref<4xf32>
    %one = arith.constant 1 : index
    vector.store %v, %either[%one] : memref<4xf32>, vector<2xf32>
    gpu.return
  }
}
