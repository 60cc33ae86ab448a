// Each kind of atomic on each type, from two blocks. The narrow types' results are neighbours in one word.

// RUN: for type in i8 i16 i32 i64; do \
// RUN:   sed "s/i32/$type/g" %s > k.mlir; \
// RUN:   run k.mlir --kernel=integers::k --grid=2 --block=2 list:$type:3,-5,7,1 list:$type:1,1,-1,0,0,0,0,9,9 | FileCheck %s --check-prefix=INTEGERS; \
// RUN: done
// INTEGERS: = [7, -105, 1, -1, -2, 7, -5, -5, 1]
gpu.module @integers {
  gpu.func @k(%in: memref<?xi32>, %out: memref<9xi32>) kernel {
    %t = gpu.global_id x
    %x = memref.load %in[%t] : memref<?xi32>
    %c0 = index.constant 0
    memref.atomic_rmw addi %x, %out[%c0] : (i32, memref<9xi32>) -> i32
    %c1 = index.constant 1
    memref.atomic_rmw muli %x, %out[%c1] : (i32, memref<9xi32>) -> i32
    %c2 = index.constant 2
    memref.atomic_rmw andi %x, %out[%c2] : (i32, memref<9xi32>) -> i32
    %c3 = index.constant 3
    memref.atomic_rmw ori %x, %out[%c3] : (i32, memref<9xi32>) -> i32
    %c4 = index.constant 4
    memref.atomic_rmw xori %x, %out[%c4] : (i32, memref<9xi32>) -> i32
    %c5 = index.constant 5
    memref.atomic_rmw maxs %x, %out[%c5] : (i32, memref<9xi32>) -> i32
    %c6 = index.constant 6
    memref.atomic_rmw mins %x, %out[%c6] : (i32, memref<9xi32>) -> i32
    %c7 = index.constant 7
    memref.atomic_rmw maxu %x, %out[%c7] : (i32, memref<9xi32>) -> i32
    %c8 = index.constant 8
    memref.atomic_rmw minu %x, %out[%c8] : (i32, memref<9xi32>) -> i32
    gpu.return
  }
}

// RUN: for type in f16 bf16 f32 f64; do \
// RUN:   sed "s/f32/$type/g" %s > k.mlir; \
// RUN:   run k.mlir --kernel=reals::k --grid=2 --block=2 list:$type:3,-5,7,0.5 list:$type:1,1,0,nan,nan,nan | FileCheck %s --check-prefix=REALS; \
// RUN: done
// REALS: = [6.5, -52.5, 7.0, NaN, 7.0, -5.0]
gpu.module @reals {
  gpu.func @k(%in: memref<?xf32>, %out: memref<6xf32>) kernel {
    %t = gpu.global_id x
    %x = memref.load %in[%t] : memref<?xf32>
    %c0 = index.constant 0
    memref.atomic_rmw addf %x, %out[%c0] : (f32, memref<6xf32>) -> f32
    %c1 = index.constant 1
    memref.atomic_rmw mulf %x, %out[%c1] : (f32, memref<6xf32>) -> f32
    %c2 = index.constant 2
    memref.atomic_rmw maximumf %x, %out[%c2] : (f32, memref<6xf32>) -> f32
    %c3 = index.constant 3
    memref.atomic_rmw minimumf %x, %out[%c3] : (f32, memref<6xf32>) -> f32
    %c4 = index.constant 4
    memref.atomic_rmw maxnumf %x, %out[%c4] : (f32, memref<6xf32>) -> f32
    %c5 = index.constant 5
    memref.atomic_rmw minnumf %x, %out[%c5] : (f32, memref<6xf32>) -> f32
    gpu.return
  }
}

// Each of 45 threads must see another old value, and the last of them sets the flag.
// RUN: run %s --kernel=generic::k --block=45 zeros:i32: zeros:i32: zeros:bool: | FileCheck %s --check-prefix=GENERIC
// GENERIC: = [90]
// GENERIC: = [1980]
// GENERIC: = [1]
gpu.module @generic {
  gpu.func @k(%count: memref<i32>, %seen: memref<i32>, %flag: memref<i1>) kernel {
    %two = arith.constant 2 : i32
    %old = memref.generic_atomic_rmw %count[] : memref<i32> {
    ^bb0(%now: i32):
      %next = arith.addi %now, %two : i32
      memref.atomic_yield %next : i32
    }
    memref.atomic_rmw addi %old, %seen[] : (i32, memref<i32>) -> i32
    %last = arith.constant 88 : i32
    %is_last = arith.cmpi eq, %old, %last : i32
    memref.atomic_rmw ori %is_last, %flag[] : (i1, memref<i1>) -> i1
    gpu.return
  }
}
