// Values through each kind of memref and view.

// RUN: run %s --kernel=strided::k --block=3,2 iota:i32:2x3 zeros:i32:3x2 zeros:i64: | FileCheck %s --check-prefix=STRIDED
// STRIDED: = [0, 3, 1, 4, 2, 5]
// STRIDED: = [15]
gpu.module @strided {
  gpu.func @k(%in: memref<2x3xi32, strided<[-7, 2], offset: 9>>, %out: memref<?x?xi32, strided<[?, ?], offset: ?>>,
              %shape: memref<i64>) kernel {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %value = memref.load %in[%y, %x] : memref<2x3xi32, strided<[-7, 2], offset: 9>>
    memref.store %value, %out[%x, %y] : memref<?x?xi32, strided<[?, ?], offset: ?>>
    %side = memref.dim %out, %y : memref<?x?xi32, strided<[?, ?], offset: ?>>
    %number = index.casts %side : index to i64
    memref.atomic_rmw addi %number, %shape[] : (i64, memref<i64>) -> i64
    gpu.return
  }
}

// RUN: run %s --kernel=views::k --block=2 iota:i32:4x6 1 zeros:i32:6x2 | FileCheck %s --check-prefix=VIEWS
// VIEWS: = [7, 19, 11, 23, 1, 7, 6, 7, 21, 22, 8, 13]
gpu.module @views {
  gpu.func @k(%in: memref<?x6xi32>, %one: index, %out: memref<6x2xi32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %odd = memref.subview %in[%one, %one] [2, 3] [%c2, 2] : memref<?x6xi32> to memref<2x3xi32, strided<[?, 2], offset: ?>>
    %a = memref.load %odd[%t, %c0] : memref<2x3xi32, strided<[?, 2], offset: ?>>
    %column = memref.subview %odd[0, 2] [2, 1] [1, 1]
        : memref<2x3xi32, strided<[?, 2], offset: ?>> to memref<2xi32, strided<[?], offset: ?>>
    %b = memref.load %column[%t] : memref<2xi32, strided<[?], offset: ?>>
    %turned = memref.transpose %in (i, j) -> (j, i) : memref<?x6xi32> to memref<6x?xi32, strided<[1, 6]>>
    %c = memref.load %turned[%one, %t] : memref<6x?xi32, strided<[1, 6]>>
    %flat = memref.collapse_shape %in [[0, 1]] : memref<?x6xi32> into memref<?xi32>
    %rows = arith.constant 8 : index
    %threes = memref.expand_shape %flat [[0, 1]] output_shape [%rows, 3] : memref<?xi32> into memref<?x3xi32>
    %d = memref.load %threes[%c2, %t] : memref<?x3xi32>
    %last = arith.constant 7 : index
    %e = memref.load %threes[%last, %t] : memref<?x3xi32>
    %cast = memref.reinterpret_cast %in to offset: [3], sizes: [2, 2], strides: [5, 5]
        : memref<?x6xi32> to memref<2x2xi32, strided<[5, 5], offset: 3>>
    %f = memref.load %cast[%one, %t] : memref<2x2xi32, strided<[5, 5], offset: 3>>
    %all = vector.from_elements %a, %b, %c, %d, %e, %f : vector<6xi32>
    vector.transfer_write %all, %out[%c0, %t] {permutation_map = affine_map<(i, j) -> (i)>} : vector<6xi32>, memref<6x2xi32>
    gpu.return
  }
}

// An i1 takes a byte, a vector of three takes the room of four, and a complex is two numbers.
// RUN: run %s --kernel=elements::k --block=3 list:bool:1,0,1 iota:f32:3x3 iota:f32:3x2 | FileCheck %s --check-prefix=ELEMENTS
// ELEMENTS: = [0, 1, 0]
// ELEMENTS: = [0.0, 2.0, 4.0, 3.0, 4.0, 5.0, 12.0, 14.0, 16.0]
// ELEMENTS: = [-1.0, 0.0, -5.0, 12.0, -9.0, 40.0]
gpu.module @elements {
  gpu.func @k(%flags: memref<?xi1>, %points: memref<3xvector<3xf32>>, %numbers: memref<3xcomplex<f32>>) kernel {
    %t = gpu.thread_id x
    %true = arith.constant true
    %flag = memref.load %flags[%t] : memref<?xi1>
    %flipped = arith.xori %flag, %true : i1
    memref.store %flipped, %flags[%t] : memref<?xi1>
    scf.if %flag {
      %point = memref.load %points[%t] : memref<3xvector<3xf32>>
      %twice = arith.addf %point, %point : vector<3xf32>
      memref.store %twice, %points[%t] : memref<3xvector<3xf32>>
    }
    %z = memref.load %numbers[%t] : memref<3xcomplex<f32>>
    %square = complex.mul %z, %z : complex<f32>
    memref.store %square, %numbers[%t] : memref<3xcomplex<f32>>
    gpu.return
  }
}

// Two buffers change places in each round, and one of them is private.
// RUN: run %s --kernel=carried::k list:i32:1,2,3 3 | FileCheck %s --check-prefix=CARRIED
// CARRIED: = [8, 16, 24]
gpu.module @carried {
  gpu.func @k(%data: memref<3xi32>, %rounds: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %own = memref.alloca() : memref<3xi32>
    %last:2 = scf.for %round = %c0 to %rounds step %c1 iter_args(%from = %data, %to = %own) -> (memref<3xi32>, memref<3xi32>) {
      linalg.add ins(%from, %from : memref<3xi32>, memref<3xi32>) outs(%to : memref<3xi32>)
      scf.yield %to, %from : memref<3xi32>, memref<3xi32>
    }
    memref.copy %last#0, %data : memref<3xi32> to memref<3xi32>
    gpu.return
  }
}

// RUN: run %s --kernel=shared::k --block=4 --shared=48 iota:f32:4 16 | FileCheck %s --check-prefix=SHARED
// SHARED: = [3.0, 3.0, 3.0, 3.0]
// RUN: exits 1 kopt run %s --on=sim --kernel=shared::k --block=4 --shared=44 iota:f32:4 16 | grep -i shared
gpu.module @shared {
  gpu.func @k(%data: memref<4xf32>, %shift: index) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %count = gpu.block_dim x
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %floats = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<4xf32, #gpu.address_space<workgroup>>
    %doubles = memref.view %bytes[%shift][%count] : memref<?xi8, #gpu.address_space<workgroup>> to memref<?xf64, #gpu.address_space<workgroup>>
    %x = memref.load %data[%t] : memref<4xf32>
    %wide = arith.extf %x : f32 to f64
    memref.store %x, %floats[%t] : memref<4xf32, #gpu.address_space<workgroup>>
    memref.store %wide, %doubles[%t] : memref<?xf64, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirror = affine.apply affine_map<()[t] -> (3 - t)>()[%t]
    %own = memref.load %floats[%t] : memref<4xf32, #gpu.address_space<workgroup>>
    %other = memref.load %doubles[%mirror] : memref<?xf64, #gpu.address_space<workgroup>>
    %narrow = arith.truncf %other : f64 to f32
    %sum = arith.addf %own, %narrow : f32
    memref.store %sum, %data[%t] : memref<4xf32>
    gpu.return
  }
}

// The promise of alignment allows wide accesses, with no test.
// RUN: ptx %s --module=aligned | grep "ld.global.*v[24]"
// RUN: run %s --kernel=aligned::k iota:f32:9 | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: = [4.0, 5.0, 6.0, 7.0, 4.0, 5.0, 6.0, 7.0, 8.0]
gpu.module @aligned {
  gpu.func @k(%data: memref<9xf32, strided<[1], offset: 4>>) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %sure = memref.assume_alignment %data, 16 : memref<9xf32, strided<[1], offset: 4>>
    %four = vector.load %sure[%c4] : memref<9xf32, strided<[1], offset: 4>>, vector<4xf32>
    vector.store %four, %sure[%c0] : memref<9xf32, strided<[1], offset: 4>>, vector<4xf32>
    gpu.return
  }
}
