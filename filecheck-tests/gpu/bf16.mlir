// Older chips have no bf16 arithmetic, and each newer one has some more. All must round each step alike.
// RUN: for chip in 70 75 80 86 89 90 100 120; do \
// RUN:   ptx %s --chip=sm_$chip > /dev/null; \
// RUN:   ON=sim run %s --chip=sm_$chip --block=2 list:bf16:256,3 list:bf16:3,-7 zeros:bf16:2x12 zeros:bf16: | FileCheck %s; \
// RUN: done
// RUN: run %s --block=2 list:bf16:256,3 list:bf16:3,-7 zeros:bf16:2x12 zeros:bf16: | FileCheck %s

// CHECK: = [520.0, 506.0, 1560.0, 171.0, 528.0, 32.0, 6.0, 170.0, 6.0, 1568.0, 14592.0, 16.0,
// CHECK-SAME: -8.0, 20.0, 56.0, -0.85546875, 104.0, 3.46875, -14.0, -2.0, 14.0, 62.0, 0.36523438, 0.015625]
// CHECK: = [-4.0]
gpu.module @kernels {
  gpu.func @k(%xs: memref<2xbf16>, %ys: memref<2xbf16>, %out: memref<2x12xbf16>, %total: memref<bf16>) kernel {
    %t = gpu.thread_id x
    %c0 = index.constant 0
    %x = memref.load %xs[%t] : memref<2xbf16>
    %y = memref.load %ys[%t] : memref<2xbf16>
    %sum = arith.addf %x, %y : bf16
    %difference = arith.subf %x, %y : bf16
    %product = arith.mulf %sum, %y : bf16
    %quotient = arith.divf %x, %y : bf16
    %fused = math.fma %y, %y, %x : bf16
    %root = math.sqrt %x : bf16
    %least = arith.minimumf %x, %y : bf16
    %floor = math.floor %quotient : bf16
    %is_less = arith.cmpf olt, %x, %y : bf16
    %size = math.absf %y : bf16
    %chosen = arith.select %is_less, %x, %size : bf16
    %integer = arith.fptosi %product : bf16 to i32
    %three = arith.constant 3 : i32
    %more = arith.addi %integer, %three : i32
    %back = arith.sitofp %more : i32 to bf16
    %wide = arith.extf %quotient : bf16 to f64
    %square = arith.mulf %wide, %wide : f64
    %narrow = arith.truncf %square : f64 to bf16
    %power = math.exp2 %y : bf16
    %all = vector.from_elements %sum, %difference, %product, %quotient, %fused, %root, %least, %floor, %chosen, %back, %narrow, %power
        : vector<12xbf16>
    %twice = arith.addf %all, %all : vector<12xbf16>
    vector.store %twice, %out[%t, %c0] : memref<2x12xbf16>, vector<12xbf16>
    %old = memref.atomic_rmw addf %y, %total[] : (bf16, memref<bf16>) -> bf16
    gpu.return
  }
}
