// The simulator and the interpreter check bounds to the byte, so a lane that is off must touch nothing.

// RUN: run %s --kernel=edges::k iota:f32:3x4 zeros:f32:2x3 zeros:f32:3x4 0 1 | FileCheck %s --check-prefix=INSIDE
// INSIDE: = [1.0, 2.0, 3.0, 5.0, 6.0, 7.0]
// INSIDE: = [0.0, 1.0, 2.0, 3.0, 0.0, 5.0, 6.0, 7.0, 0.0, 0.0, 0.0, 0.0]
// RUN: run %s --kernel=edges::k iota:f32:3x4 zeros:f32:2x3 zeros:f32:3x4 2 2 | FileCheck %s --check-prefix=CORNER
// CORNER: = [10.0, 11.0, -1.0, -1.0, -1.0, -1.0]
// CORNER: = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 10.0, 11.0]
gpu.module @edges {
  gpu.func @k(%in: memref<?x?xf32>, %seen: memref<2x3xf32>, %out: memref<?x?xf32>, %i: index, %j: index) kernel {
    %c0 = arith.constant 0 : index
    %padding = arith.constant -1.0 : f32
    %tile = vector.transfer_read %in[%i, %j], %padding : memref<?x?xf32>, vector<2x3xf32>
    vector.store %tile, %seen[%c0, %c0] : memref<2x3xf32>, vector<2x3xf32>
    vector.transfer_write %tile, %out[%i, %j] : vector<2x3xf32>, memref<?x?xf32>
    gpu.return
  }
}

// RUN: run %s --kernel=maps::k iota:i32:2x3 zeros:i32:3x2 zeros:i32:3x2 zeros:i32:3x2 zeros:i32: | FileCheck %s --check-prefix=MAPS
// MAPS: = [0, 3, 1, 4, 2, 5]
// MAPS: = [1, 4, 1, 4, 1, 4]
// MAPS: = [0, 9, 1, 9, 9, 9]
// MAPS: = [4]
gpu.module @maps {
  gpu.func @k(%in: memref<2x3xi32>, %turned: memref<3x2xi32>, %spread: memref<3x2xi32>, %masked: memref<3x2xi32>, %one: memref<i32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %unused = ub.poison : i32
    %nine = arith.constant 9 : i32
    %a = vector.transfer_read %in[%c0, %c0], %unused {in_bounds = [true, true]} : memref<2x3xi32>, vector<2x3xi32>
    vector.transfer_write %a, %turned[%c0, %c0] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x3xi32>, memref<3x2xi32>
    %b = vector.transfer_read %in[%c0, %c1], %unused {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>}
        : memref<2x3xi32>, vector<3x2xi32>
    vector.transfer_write %b, %spread[%c0, %c0] : vector<3x2xi32>, memref<3x2xi32>
    // A mask has the memref's order, not the vector's.
    %mask = vector.create_mask %c1, %c2 : vector<2x3xi1>
    %c = vector.transfer_read %in[%c0, %c0], %nine, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x3xi32>, vector<3x2xi32>
    vector.transfer_write %c, %masked[%c0, %c0] : vector<3x2xi32>, memref<3x2xi32>
    %d = vector.transfer_read %in[%c1, %c1], %unused : memref<2x3xi32>, vector<i32>
    vector.transfer_write %d, %one[] : vector<i32>, memref<i32>
    gpu.return
  }
}

// RUN: run %s --kernel=masks::k list:i16:10,11,12 zeros:i16:6x4 3 | FileCheck %s --check-prefix=MASKS
// MASKS: = [10, 11, 12, -1,
// MASKS-SAME: 12, 10, 11, -1,
// MASKS-SAME: -1, 10, -1, 11,
// MASKS-SAME: 10, -1, 0, 0,
// MASKS-SAME: 11, 12, 10, 0,
// MASKS-SAME: 11, 12, 7, 0]
gpu.module @masks {
  gpu.func @k(%in: memref<?xi16>, %out: memref<6x4xi16>, %n: index) kernel {
    %c0 = index.constant 0
    %c1 = index.constant 1
    %c2 = index.constant 2
    %c3 = index.constant 3
    %c4 = index.constant 4
    %c5 = index.constant 5
    %first = vector.create_mask %n : vector<4xi1>
    %odd = arith.constant dense<[false, true, false, true]> : vector<4xi1>
    %rest = arith.constant dense<-1> : vector<4xi16>
    %places = arith.constant dense<[2, 0, 1, 1000]> : vector<4xi32>
    %a = vector.maskedload %in[%c0], %first, %rest : memref<?xi16>, vector<4xi1>, vector<4xi16> into vector<4xi16>
    vector.store %a, %out[%c0, %c0] : memref<6x4xi16>, vector<4xi16>
    %b = vector.gather %in[%c0][%places], %first, %rest : memref<?xi16>, vector<4xi32>, vector<4xi1>, vector<4xi16> into vector<4xi16>
    vector.store %b, %out[%c1, %c0] : memref<6x4xi16>, vector<4xi16>
    %c = vector.expandload %in[%c0], %odd, %rest : memref<?xi16>, vector<4xi1>, vector<4xi16> into vector<4xi16>
    vector.store %c, %out[%c2, %c0] : memref<6x4xi16>, vector<4xi16>
    vector.compressstore %out[%c3, %c0], %odd, %b : memref<6x4xi16>, vector<4xi1>, vector<4xi16>
    vector.scatter %out[%c4, %c0][%places], %first, %a : memref<6x4xi16>, vector<4xi32>, vector<4xi1>, vector<4xi16>
    %seven = arith.constant 7 : i16
    %d = vector.mask %first { vector.transfer_read %in[%c1], %seven : memref<?xi16>, vector<4xi16> } : vector<4xi1> -> vector<4xi16>
    vector.maskedstore %out[%c5, %c0], %first, %d : memref<6x4xi16>, vector<4xi1>, vector<4xi16>
    gpu.return
  }
}

// Upstream's convert-vector-to-scf turns transfers into loops over private memrefs of vectors, with the same values.
// RUN: mlir-opt %s --convert-vector-to-scf -o loops.mlir
// RUN: run loops.mlir --kernel=edges::k iota:f32:3x4 zeros:f32:2x3 zeros:f32:3x4 2 2 | FileCheck %s --check-prefix=CORNER
