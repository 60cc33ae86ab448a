// Only the first `width` lanes take part. Each row is one mode, with -1 where the result is not valid.
// RUN: for type in i8 i32 i64; do \
// RUN:   sed "s/i16/$type/g" %s > k.mlir; \
// RUN:   run k.mlir --kernel=shuffles::k --block=6 iota:$type:6 zeros:$type:5x6 2 5 | FileCheck %s --check-prefix=SHUFFLES; \
// RUN: done
// SHUFFLES: = [2, 3, 0, 1, -1, -1,
// SHUFFLES-SAME: -1, -1, 0, 1, 2, -1,
// SHUFFLES-SAME: 2, 3, 4, -1, -1, -1,
// SHUFFLES-SAME: 2, 2, 2, 2, 2, -1,
// SHUFFLES-SAME: 3, 0, 1, 2, -1, -1]
gpu.module @shuffles {
  gpu.func @k(%in: memref<?xi16>, %out: memref<5x?xi16>, %offset: i32, %width: i32) kernel {
    %t = gpu.thread_id x
    %c0 = index.constant 0
    %x = memref.load %in[%t] : memref<?xi16>
    %xor:2 = gpu.shuffle xor %x, %offset, %width : i16
    %up:2 = gpu.shuffle up %x, %offset, %width : i16
    %down:2 = gpu.shuffle down %x, %offset, %width : i16
    %index:2 = gpu.shuffle idx %x, %offset, %width : i16
    %turned:2 = gpu.rotate %x, 3, 4 : i16
    %values = vector.from_elements %xor#0, %up#0, %down#0, %index#0, %turned#0 : vector<5xi16>
    %valid = vector.from_elements %xor#1, %up#1, %down#1, %index#1, %turned#1 : vector<5xi1>
    %rest = arith.constant dense<-1> : vector<5xi16>
    %column = arith.select %valid, %values, %rest : vector<5xi1>, vector<5xi16>
    vector.transfer_write %column, %out[%c0, %t] {permutation_map = affine_map<(i, j) -> (i)>} : vector<5xi16>, memref<5x?xi16>
    gpu.return
  }
}

// The odd lanes of a block of 45 reduce, in two warps.
// RUN: for chip in sm_75 sm_90; do run %s --chip=$chip --kernel=subgroups::k --block=45 | sort | FileCheck %s --check-prefix=SUBGROUPS; done
// SUBGROUPS:      lane 1 of warp 0 in 2: sum 256, cluster 16, strided 28, least -31, pair 31 -1, first 1
// SUBGROUPS-NEXT: lane 1 of warp 1 in 2: sum 228, cluster 144, strided 111, least -43, pair 43 -33, first 33
gpu.module @subgroups {
  gpu.func @k() kernel {
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32
    %is_odd = arith.trunci %x : i32 to i1
    scf.if %is_odd {
      %real = arith.sitofp %x : i32 to f32
      %negative = arith.negf %real : f32
      %both = vector.from_elements %real, %negative : vector<2xf32>
      %sum = gpu.subgroup_reduce add %x : (i32) -> i32
      %cluster = gpu.subgroup_reduce add %real cluster(size = 8) : (f32) -> f32
      %strided = gpu.subgroup_reduce add %x cluster(size = 4, stride = 4) : (i32) -> i32
      %least = gpu.subgroup_reduce minimumf %negative : (f32) -> f32
      %most = gpu.subgroup_reduce maxnumf %both : (vector<2xf32>) -> vector<2xf32>
      %pair:2 = vector.to_elements %most : vector<2xf32>
      %first = gpu.subgroup_broadcast %x, first_active_lane : i32
      %lane = gpu.lane_id
      %warp = gpu.subgroup_id : index
      %warps = gpu.num_subgroups : index
      %one = index.constant 1
      %prints = index.cmp eq(%lane, %one)
      scf.if %prints {
        gpu.printf "lane %d of warp %lld in %d: sum %d, cluster %g, strided %d, least %g, pair %g %g, first %d\n",
            %lane, %warp, %warps, %sum, %cluster, %strided, %least, %pair#0, %pair#1, %first
            : index, index, index, i32, f32, i32, f32, f32, f32, i32
      }
    }
    gpu.return
  }
}

// Every thread adds its results, so each total is the block's size times a result. The loop uses the scratch again.
// RUN: ON="interp sim host $GPU" run %s --kernel=blocks::k --block=5,3,3 zeros:i64:3 2 | FileCheck %s --check-prefix=B45
// B45: = [89100, 3960, 3960]
// RUN: run %s --kernel=blocks::k --block=96 zeros:i64:3 1 | FileCheck %s --check-prefix=B96
// B96: = [437760, 9120, 9120]
// RUN: ON=sim run %s --kernel=blocks::k --block=1024 --schedule=alone zeros:i64:3 2 | FileCheck %s --check-prefix=B1024
// B1024: = [1072693248, 2095104, 2095104]
gpu.module @blocks {
  gpu.func @k(%out: memref<3xi64>, %rounds: index) kernel {
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %z = gpu.thread_id z
    %c0 = index.constant 0
    %c1 = index.constant 1
    %c2 = index.constant 2
    %t = affine.apply affine_map<()[x, y, z] -> (x + 5 * y + 15 * z)>()[%x, %y, %z]
    %own = arith.index_cast %t : index to i64
    %real = arith.sitofp %own : i64 to f32
    scf.for %round = %c0 to %rounds step %c1 {
      %sum = gpu.all_reduce add %own {} : (i64) -> i64
      %most = gpu.all_reduce maximumf %real uniform {} : (f32) -> f32
      // This one is not commutative: it keeps the later thread's value.
      %last = gpu.all_reduce %own {
      ^bb0(%left: i64, %right: i64):
        gpu.yield %right : i64
      } : (i64) -> i64
      %whole = arith.fptosi %most : f32 to i64
      memref.atomic_rmw addi %sum, %out[%c0] : (i64, memref<3xi64>) -> i64
      memref.atomic_rmw addi %whole, %out[%c1] : (i64, memref<3xi64>) -> i64
      memref.atomic_rmw addi %last, %out[%c2] : (i64, memref<3xi64>) -> i64
    }
    gpu.return
  }
}

// RUN: run %s --kernel=printing::k -2 0.5 true | FileCheck %s --check-prefix=PRINTING
// PRINTING: 100% of -2, 0xfe and 0.50
// RUN: exits 1 kopt run %s --kernel=printing::k -2 0.5 false | grep 'is not wanted'
gpu.module @printing {
  gpu.func @k(%byte: i8, %half: f16, %is_wanted: i1) kernel {
    cf.assert %is_wanted, "it is not wanted"
    gpu.printf "100%% of %d, %#x and %.2f\n", %byte, %byte, %half : i8, i8, f16
    gpu.return
  }
}
