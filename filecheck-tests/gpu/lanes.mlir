// RUN: kopt --pipeline=import --bare-ptr %s | FileCheck %s
// RUN: ptx %s > /dev/null

gpu.module @kernels {
  // CHECK-LABEL: func.func @lanes
  // CHECK-SAME: spmd.bare, spmd.memref = memref<i8>
  // CHECK: [[LANE:%.*]] = spmd.lane_id
  // CHECK: [[SOURCE:%.*]] = arith.subi [[LANE]], %arg2
  // CHECK: [[MOVED:%.*]] = spmd.shuffle up %arg1, %arg2 : i8
  // CHECK: arith.cmpi ult, [[SOURCE]], %arg3
  // CHECK: spmd.reduce umax [[MOVED]] : i8
  gpu.func @lanes(%out: memref<i8>, %x: i8, %by: i32, %width: i32) kernel {
    %moved, %valid = gpu.shuffle up %x, %by, %width : i8
    %most = gpu.subgroup_reduce maxui %moved : (i8) -> i8
    scf.if %valid {
      memref.store %most, %out[] : memref<i8>
    }
    gpu.return
  }
}
