// RUN: kopt %s --chip=sm_75 --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @k(%m: memref<16x8xf16>, %i: index) kernel {
    // expected-error @below {{wmma has no fragment}}
    %f = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x8xf16> -> !gpu.mma_matrix<16x8xf16, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x8xf16, "COp">, memref<16x8xf16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<8x8xf64>, %i: index) kernel {
    // expected-error @below {{wmma on f64 needs sm_80 or later, but the chip is sm_75}}
    %f = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 8 : index} : memref<8x8xf64> -> !gpu.mma_matrix<8x8xf64, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 8 : index} : !gpu.mma_matrix<8x8xf64, "COp">, memref<8x8xf64>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<16x16xf16>, %i: index) kernel {
    // expected-error @below {{'leadDimension' that is a multiple of 8}}
    %f = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 20 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 20 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<16x16xf32>, %i: index) kernel {
    // expected-error @below {{different element types}}
    %f = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xf32> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%i: index) private(%m: memref<16x16xf16, #gpu.address_space<private>>) kernel {
    // expected-error @below {{only global and workgroup memory}}
    %f = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16, #gpu.address_space<private>> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16, #gpu.address_space<private>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f16, %m: memref<16x16xf32>, %i: index) kernel {
    %h = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, "COp">
    // expected-error @below {{'extf' cannot change a fragment's type}}
    %f = gpu.subgroup_mma_elementwise extf %h : (!gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32, %m: memref<16x16xf32>, %i: index) kernel {
    %c = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
    // expected-error @below {{'addi' does not apply}}
    %f = gpu.subgroup_mma_elementwise addi %c, %c : (!gpu.mma_matrix<16x16xf32, "COp">, !gpu.mma_matrix<16x16xf32, "COp">) -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<16x16xi8>, %out: memref<16x16xi32>, %i: index) kernel {
    %a = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xi8> -> !gpu.mma_matrix<16x16xsi8, "AOp">
    %b = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xi8> -> !gpu.mma_matrix<16x16xui8, "BOp">
    %c = gpu.subgroup_mma_load_matrix %out[%i, %i] {leadDimension = 16 : index} : memref<16x16xi32> -> !gpu.mma_matrix<16x16xi32, "COp">
    // expected-error @below {{cannot add products of s8 and u8 to s32}}
    %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xsi8, "AOp">, !gpu.mma_matrix<16x16xui8, "BOp"> -> !gpu.mma_matrix<16x16xi32, "COp">
    gpu.subgroup_mma_store_matrix %d, %out[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xi32, "COp">, memref<16x16xi32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%a: vector<4x2xf16>, %b: vector<2x2xf16>, %c: vector<2x2xf16>, %out: memref<vector<2x2xf16>>) kernel {
    // expected-error @below {{mma.sync.m16n8k16 on f16 needs sm_80}}
    %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    memref.store %d, %out[] : memref<vector<2x2xf16>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%a: vector<1x2xf16>, %b: vector<1x2xf16>, %c: vector<1x2xf16>, %out: memref<vector<1x2xf16>>) kernel {
    // expected-error @below {{has only the shapes m16n8k8, m16n8k16}}
    %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [8, 8, 8]} : (vector<1x2xf16>, vector<1x2xf16>, vector<1x2xf16>) -> vector<1x2xf16>
    memref.store %d, %out[] : memref<vector<1x2xf16>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%a: vector<2x1xf32>, %b: vector<1x1xf32>, %c: vector<2x2xf32>, %out: memref<vector<2x2xf32>>) kernel {
    // expected-error @below {{mark it 'tf32Enabled'}}
    %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 4]} : (vector<2x1xf32>, vector<1x1xf32>, vector<2x2xf32>) -> vector<2x2xf32>
    memref.store %d, %out[] : memref<vector<2x2xf32>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%a: vector<2x2xbf16>, %b: vector<1x2xbf16>, %c: vector<2x2xbf16>, %out: memref<vector<2x2xbf16>>) kernel {
    // expected-error @below {{unsupported types for mma.sync}}
    %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 8]} : (vector<2x2xbf16>, vector<1x2xbf16>, vector<2x2xbf16>) -> vector<2x2xbf16>
    memref.store %d, %out[] : memref<vector<2x2xbf16>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%in: memref<4xf32>, %i: index) kernel {
    %s = memref.alloca() : memref<4xf32, 3>
    // expected-error @below {{cp.async needs sm_80}}
    %t = nvgpu.device_async_copy %in[%i], %s[%i], 4 : memref<4xf32> to memref<4xf32, 3>
    gpu.return
  }
}
