// c += a @ b.T, on one warp. mlir-opt's convert-vector-to-gpu puts it on the tensor cores.
#left = affine_map<(m, n, k) -> (m, k)>
#right = affine_map<(m, n, k) -> (n, k)>
#result = affine_map<(m, n, k) -> (m, n)>
gpu.module @tiles {
  gpu.func @product(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %c: memref<16x16xf16>) kernel {
    %0 = arith.constant 0 : index
    %pad = arith.constant 0.0 : f16
    %x = vector.transfer_read %a[%0, %0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %y = vector.transfer_read %b[%0, %0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %z = vector.transfer_read %c[%0, %0], %pad {in_bounds = [true, true]} : memref<16x16xf16>, vector<16x16xf16>
    %sum = vector.contract {indexing_maps = [#left, #right, #result], iterator_types = ["parallel", "parallel", "reduction"]}
        %x, %y, %z : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf16>
    vector.transfer_write %sum, %c[%0, %0] {in_bounds = [true, true]} : vector<16x16xf16>, memref<16x16xf16>
    gpu.return
  }
}
