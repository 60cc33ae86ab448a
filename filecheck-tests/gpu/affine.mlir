// RUN: run %s --kernel=maps::k --block=4 zeros:i64:4x7 -5 | FileCheck %s --check-prefix=MAPS
// MAPS: = [-2, -1, 1, -5, 0, 0, 0,
// MAPS-SAME: -1, 0, 1, -2, 1, 0, 1,
// MAPS-SAME: 0, 1, 1, 1, 1, 1, 2,
// MAPS-SAME: 1, 2, 1, 2, 4, 1, 3]
gpu.module @maps {
  gpu.func @k(%out: memref<4x7xindex>, %start: index) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %n = affine.apply affine_map<()[t, start] -> (3 * t + start)>()[%t, %start]
    %floor = affine.apply affine_map<()[n] -> (n floordiv 3)>()[%n]
    %ceiling = affine.apply affine_map<()[n] -> (n ceildiv 3)>()[%n]
    %rest = affine.apply affine_map<()[n] -> (n mod 3)>()[%n]
    %least = affine.min affine_map<()[n] -> (n, 2)>()[%n]
    %most = affine.max affine_map<()[n, t] -> (n, t - t floordiv 2)>()[%n, %t]
    %place:2 = affine.delinearize_index %t into (2, 2) : index, index
    %again = affine.linearize_index [%place#0, %place#1] by (2, 2) : index
    %all = vector.from_elements %floor, %ceiling, %rest, %least, %most, %place#0, %again : vector<7xindex>
    vector.store %all, %out[%t, %c0] : memref<4x7xindex>, vector<7xindex>
    gpu.return
  }
}

// RUN: run %s --kernel=loops::k iota:i32:8 zeros:i32:4 7 | FileCheck %s --check-prefix=LOOPS
// LOOPS: = [8, 28, 5, 6]
gpu.module @loops {
  gpu.func @k(%in: memref<8xi32>, %out: memref<4xi32>, %n: index) kernel {
    %zero = arith.constant 0 : i32
    %odd = affine.for %i = 1 to %n step 2 iter_args(%total = %zero) -> i32 {
      %x = affine.if affine_set<(i) : (i - 2 >= 0)>(%i) -> i32 {
        %element = affine.load %in[%i] : memref<8xi32>
        affine.yield %element : i32
      } else {
        affine.yield %zero : i32
      }
      %sum = arith.addi %total, %x : i32
      affine.yield %sum : i32
    }
    affine.store %odd, %out[0] : memref<4xi32>
    %all = affine.parallel (%i, %j) = (0, 0) to (2, 4) reduce ("addi") -> i32 {
      %element = affine.load %in[4 * %i + %j] : memref<8xi32>
      affine.yield %element : i32
    }
    affine.store %all, %out[1] : memref<4xi32>
    %pair = affine.vector_load %in[symbol(%n) - 2] : memref<8xi32>, vector<2xi32>
    affine.vector_store %pair, %out[2] : memref<4xi32>, vector<2xi32>
    gpu.return
  }
}
