// Upstream pads each row of a vector parameter to a power of two, and packs a vector of i1.
// RUN: run %s --kernel=parameters::k list:i32:1,2,3,-1,4,5,6,-1 list:u8:13 zeros:i32:2x3 | FileCheck %s --check-prefix=PARAMETERS
// PARAMETERS: = [1, 0, 3, 4, 0, 6]
gpu.module @parameters {
  gpu.func @k(%tile: vector<2x3xi32>, %keep: vector<3xi1>, %out: memref<2x3xi32>) kernel {
    %c0 = index.constant 0
    %mask = vector.broadcast %keep : vector<3xi1> to vector<2x3xi1>
    vector.transfer_write %tile, %out[%c0, %c0], %mask : vector<2x3xi32>, memref<2x3xi32>
    gpu.return
  }
}

// RUN: run %s --kernel=rounding::k -257.5 | grep -x -- '-258 -256 -256 -258'
gpu.module @rounding {
  gpu.func @k(%x: f32) kernel {
    %down = arith.truncf %x downward : f32 to bf16
    %up = arith.truncf %x upward : f32 to bf16
    %inward = arith.truncf %x toward_zero : f32 to bf16
    %nearest = arith.truncf %x to_nearest_even : f32 to bf16
    gpu.printf "%g %g %g %g\n", %down, %up, %inward, %nearest : bf16, bf16, bf16, bf16
    gpu.return
  }
}

// RUN: run %s --kernel=powers::k -3 5 | grep -x -- '-243 0 -1 -1'
gpu.module @powers {
  gpu.func @k(%base: i32, %exponent: i32) kernel {
    %minus_one = arith.constant -1 : i32
    %negative = arith.muli %exponent, %minus_one : i32
    %a = math.ipowi %base, %exponent : i32
    %b = math.ipowi %base, %negative : i32
    %c = math.ipowi %minus_one, %negative : i32
    %x = index.casts %base : i32 to index
    %y = index.castu %exponent : i32 to index
    %d = index.floordivs %x, %y
    gpu.printf "%d %d %d %d\n", %a, %b, %c, %d : i32, i32, i32, index
    gpu.return
  }
}

// The simulator has no clusters, and before sm_90 the ids come from those of the blocks.
// RUN: ON=interp run %s --chip=sm_90 --kernel=clusters::k --grid=6 zeros:i64:6 | grep -F '[302, 303, 312, 313, 322, 323]'
// RUN: run %s --chip=sm_75 --kernel=clusters::k --grid=6 zeros:i64:6 | grep -F '[302, 303, 312, 313, 322, 323]'
// RUN: ptx %s --chip=sm_90 --module=clusters | grep -F '.reqnctapercluster 2, 1, 1'
// RUN: ptx %s --chip=sm_75 --module=clusters > /dev/null
gpu.module @clusters {
  gpu.func @k(%out: memref<6xindex>) kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} {
    %block = gpu.block_id x
    %count = gpu.cluster_dim x
    %cluster = gpu.cluster_id x
    %size = gpu.cluster_dim_blocks x
    %within = gpu.cluster_block_id x
    %digits = affine.apply affine_map<()[a, b, c, d] -> (100 * a + 10 * b + c + d)>()[%count, %cluster, %size, %within]
    memref.store %digits, %out[%block] : memref<6xindex>
    gpu.return
  }
}
