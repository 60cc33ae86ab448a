// RUN: kopt %s --split-input-file --verify-diagnostics
// RUN: kopt %s --split-input-file --verify-diagnostics --pipeline=gpu-to-binary

gpu.module @nvgpu {
  gpu.func @k() kernel {
    // expected-error @below {{unsupported operation 'nvgpu.mbarrier.create'}}
    %barrier = nvgpu.mbarrier.create -> !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @unranked {
  // expected-error @below {{unsupported type 'memref<*xf32>'}}
  gpu.func @k(%data: memref<*xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @struct {
  // expected-error @below {{cannot be a kernel's parameter; pass its fields}}
  gpu.func @k(%pair: !llvm.struct<(i32, f32)>) kernel {
    gpu.return
  }
}

// -----

gpu.module @scalable {
  gpu.func @k(%data: memref<?xf32>, %i: index) kernel {
    // expected-error @below {{unsupported type 'vector<[4]xf32>'}}
    %some = vector.load %data[%i] : memref<?xf32>, vector<[4]xf32>
    %twice = arith.addf %some, %some : vector<[4]xf32>
    vector.store %twice, %data[%i] : memref<?xf32>, vector<[4]xf32>
    gpu.return
  }
}

// -----

gpu.module @dynamic_allocation {
  gpu.func @k(%n: index, %out: memref<?xf32>) kernel {
    // expected-error @below {{needs a constant size}}
    %own = memref.alloca(%n) : memref<?xf32>
    memref.copy %own, %out : memref<?xf32> to memref<?xf32>
    gpu.return
  }
}

// -----

gpu.module @divergent_reduction {
  gpu.func @k(%x: i32, %out: memref<i32>) kernel {
    %t = gpu.thread_id x
    %is_odd = index.castu %t : index to i1
    scf.if %is_odd {
      // expected-error @below {{some threads of a block may not reach this reduction}}
      %sum = gpu.all_reduce add %x {} : (i32) -> i32
      memref.store %sum, %out[] : memref<i32>
    }
    gpu.return
  }
}

// -----

gpu.module @unknown_cluster {
  gpu.func @k(%out: memref<index>) kernel {
    // expected-error @below {{needs the cluster's size}}
    %cluster = gpu.cluster_id x
    memref.store %cluster, %out[] : memref<index>
    gpu.return
  }
}

// -----

// expected-error @below {{gives 'index' 32 bits}}
gpu.module @narrow_index attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  gpu.func @k() kernel {
    gpu.return
  }
}
