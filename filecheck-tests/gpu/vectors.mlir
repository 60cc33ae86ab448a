// Each kernel starts from [[0, 1, 2], [3, 4, 5]].

// RUN: run %s --kernel=moves::k iota:i32:2x3 zeros:i32:7x6 1 | FileCheck %s --check-prefix=MOVES
// MOVES: = [0, 3, 1, 4, 2, 5,
// MOVES-SAME: 3, 4, 5, 3, 4, 5,
// MOVES-SAME: 0, 1, 2, 3, 4, 1,
// MOVES-SAME: 1, 2, 2, 4, 5, 5,
// MOVES-SAME: 3, 4, 1, 0, 1, 2,
// MOVES-SAME: 0, 1, -1, -1, -1, -1,
// MOVES-SAME: 1, 1, 1, 4, 4, 4]
gpu.module @moves {
  func.func @put(%out: memref<7x6xi32>, %row: index, %value: vector<2x3xi32>) {
    %c0 = index.constant 0
    %flat = vector.shape_cast %value : vector<2x3xi32> to vector<6xi32>
    vector.store %flat, %out[%row, %c0] : memref<7x6xi32>, vector<6xi32>
    return
  }

  gpu.func @k(%in: memref<2x3xi32>, %out: memref<7x6xi32>, %one: index) kernel {
    %c0 = index.constant 0
    %c1 = index.constant 1
    %c2 = index.constant 2
    %c3 = index.constant 3
    %c4 = index.constant 4
    %c5 = index.constant 5
    %c6 = index.constant 6
    %m = vector.load %in[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
    %turned = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
    %a = vector.shape_cast %turned : vector<3x2xi32> to vector<2x3xi32>
    func.call @put(%out, %c0, %a) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %row = vector.extract %m[%one] : vector<3xi32> from vector<2x3xi32>
    %b = vector.broadcast %row : vector<3xi32> to vector<2x3xi32>
    func.call @put(%out, %c1, %b) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %x = vector.extract %m[0, %one] : i32 from vector<2x3xi32>
    %c = vector.insert %x, %m[%one, 2] : i32 into vector<2x3xi32>
    func.call @put(%out, %c2, %c) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %right = vector.extract_strided_slice %m {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x3xi32> to vector<2x2xi32>
    %d = vector.insert_strided_slice %right, %m {offsets = [0, 0], strides = [1, 1]} : vector<2x2xi32> into vector<2x3xi32>
    func.call @put(%out, %c3, %d) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %e = vector.shuffle %m, %c [3, 0] : vector<2x3xi32>, vector<2x3xi32>
    func.call @put(%out, %c4, %e) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %corner = vector.constant_mask [1, 2] : vector<2x3xi1>
    %rest = arith.constant dense<-1> : vector<2x3xi32>
    %f = arith.select %corner, %m, %rest : vector<2x3xi1>, vector<2x3xi32>
    func.call @put(%out, %c5, %f) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    %left, %last = vector.deinterleave %right : vector<2x2xi32> -> vector<2x1xi32>
    %g = vector.broadcast %left : vector<2x1xi32> to vector<2x3xi32>
    func.call @put(%out, %c6, %g) : (memref<7x6xi32>, index, vector<2x3xi32>) -> ()
    gpu.return
  }
}

// RUN: run %s --kernel=sums::k iota:f32:2x3 2 | FileCheck %s --check-prefix=SUMS
// SUMS:      rows 13 22
// SUMS-NEXT: masked rows 11 17
// SUMS-NEXT: greatest 4 least 0 product 60
// SUMS-NEXT: scan 0 1 3 3 7 12
// SUMS-NEXT: exclusive 10 10 11 10 13 17
gpu.module @sums {
  gpu.func @k(%in: memref<2x3xf32>, %two: index) kernel {
    %c0 = index.constant 0
    %m = vector.load %in[%c0, %c0] : memref<2x3xf32>, vector<2x3xf32>
    %tens = arith.constant dense<10.0> : vector<2xf32>
    %rows = vector.multi_reduction <add>, %m, %tens [1] : vector<2x3xf32> to vector<2xf32>
    %r:2 = vector.to_elements %rows : vector<2xf32>
    gpu.printf "rows %g %g\n", %r#0, %r#1 : f32, f32
    %mask = vector.create_mask %two, %two : vector<2x3xi1>
    %some = vector.mask %mask { vector.multi_reduction <add>, %m, %tens [1] : vector<2x3xf32> to vector<2xf32> } : vector<2x3xi1> -> vector<2xf32>
    %s:2 = vector.to_elements %some : vector<2xf32>
    gpu.printf "masked rows %g %g\n", %s#0, %s#1 : f32, f32
    %row = vector.extract %m[1] : vector<3xf32> from vector<2x3xf32>
    %first = vector.create_mask %two : vector<3xi1>
    %greatest = vector.mask %first { vector.reduction <maxnumf>, %row : vector<3xf32> into f32 } : vector<3xi1> -> f32
    %least = vector.multi_reduction <minimumf>, %m, %greatest [0, 1] : vector<2x3xf32> to f32
    %product = vector.reduction <mul>, %row : vector<3xf32> into f32
    gpu.printf "greatest %g least %g product %g\n", %greatest, %least, %product : f32, f32, f32
    %scan:2 = vector.scan <add>, %m, %tens {inclusive = true, reduction_dim = 1} : vector<2x3xf32>, vector<2xf32>
    %i:6 = vector.to_elements %scan#0 : vector<2x3xf32>
    gpu.printf "scan %g %g %g %g %g %g\n", %i#0, %i#1, %i#2, %i#3, %i#4, %i#5 : f32, f32, f32, f32, f32, f32
    %before:2 = vector.scan <add>, %m, %tens {inclusive = false, reduction_dim = 1} : vector<2x3xf32>, vector<2xf32>
    %e:6 = vector.to_elements %before#0 : vector<2x3xf32>
    gpu.printf "exclusive %g %g %g %g %g %g\n", %e#0, %e#1, %e#2, %e#3, %e#4, %e#5 : f32, f32, f32, f32, f32, f32
    gpu.return
  }
}

// The second product is of bytes, which are widened with their signs.
// RUN: run %s --kernel=products::k iota:f16:2x3 iota:f32:2x2 zeros:f32:2x2 zeros:i32: zeros:f16:3x3 2 | FileCheck %s --check-prefix=PRODUCTS
// PRODUCTS: = [5.0, 15.0, 16.0, 53.0]
// PRODUCTS: = [1.0, 5.0, 6.0, 28.0]
// PRODUCTS: = [-12700]
// PRODUCTS: = [0.0, 0.0, 0.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0]
#gram = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
#dot = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
gpu.module @products {
  gpu.func @k(%in: memref<2x3xf16>, %whole: memref<2x2xf32>, %part: memref<2x2xf32>, %dot: memref<i32>, %outer: memref<3x3xf16>,
              %two: index) kernel {
    %c0 = index.constant 0
    %m = vector.load %in[%c0, %c0] : memref<2x3xf16>, vector<2x3xf16>
    %start = vector.load %whole[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
    %a = vector.contract #gram %m, %m, %start : vector<2x3xf16>, vector<2x3xf16> into vector<2x2xf32>
    vector.store %a, %whole[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
    %mask = vector.create_mask %two, %two, %two : vector<2x2x3xi1>
    %b = vector.mask %mask { vector.contract #gram %m, %m, %start : vector<2x3xf16>, vector<2x3xf16> into vector<2x2xf32> }
        : vector<2x2x3xi1> -> vector<2x2xf32>
    vector.store %b, %part[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
    %left = arith.constant dense<[-128, 1]> : vector<2xi8>
    %right = arith.constant dense<[100, 100]> : vector<2xi8>
    %zero = arith.constant 0 : i32
    %c = vector.contract #dot %left, %right, %zero : vector<2xi8>, vector<2xi8> into i32
    memref.store %c, %dot[] : memref<i32>
    %top = vector.extract %m[0] : vector<3xf16> from vector<2x3xf16>
    %bottom = vector.extract %m[1] : vector<3xf16> from vector<2x3xf16>
    %d = vector.outerproduct %top, %bottom : vector<3xf16>, vector<3xf16>
    vector.store %d, %outer[%c0, %c0] : memref<3x3xf16>, vector<3x3xf16>
    gpu.return
  }
}

// A vector that starts as poison has a value wherever one was put in.
// RUN: run %s --kernel=poison::k iota:i32:2x3 3 | FileCheck %s --check-prefix=POISON
// POISON: = [2, 1, 0, 5, 4, 3]
gpu.module @poison {
  gpu.func @k(%data: memref<2x3xi32>, %n: index) kernel {
    %c0 = index.constant 0
    %c1 = index.constant 1
    %empty = ub.poison : vector<3x2xi32>
    %unused = ub.poison : i32
    %full = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %empty) -> vector<3x2xi32> {
      %column = vector.transfer_read %data[%c0, %i], %unused {permutation_map = affine_map<(i, j) -> (i)>} : memref<2x3xi32>, vector<2xi32>
      %place = affine.apply affine_map<(i) -> (2 - i)>(%i)
      %more = vector.insert %column, %so_far[%place] : vector<2xi32> into vector<3x2xi32>
      scf.yield %more : vector<3x2xi32>
    }
    %turned = vector.transpose %full, [1, 0] : vector<3x2xi32> to vector<2x3xi32>
    vector.store %turned, %data[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
    gpu.return
  }
}
