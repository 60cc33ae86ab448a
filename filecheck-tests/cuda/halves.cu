// The header's inline PTX on single halves is raised: a product fuses unless it is `_rn`, and two conversions become one.
// RUN: expect %s
// run: --chip=sm_90 --block=2 list:f16:1,2,3,4 zeros:f16:4 list:f32:0.5,-8
// want: arg0 = [5, 4, 9, 16]
// want: arg1 = [0.5, -8, 0.5, -8]
// compile: --chip=sm_90
// has: fma\.rn\.f16
// has: mul\.rn\.f16
// has: cvt\.rn\.f16x2\.f32
// lacks: WARP_SZ
#include <cuda_fp16.h>
extern "C" __global__ void k(half *x, unsigned *pairs, const float *reals) {
  half own = x[threadIdx.x], other = __shfl_xor_sync(3, own, 1), far = x[2 + threadIdx.x];
  x[threadIdx.x] = other * other + own + (threadIdx.x ? own - other : own - own);
  x[2 + threadIdx.x] = __hmul_rn(far, far);
  pairs[threadIdx.x] = __half_as_ushort(__float2half(reals[0])) | __half_as_ushort(__float2half(reals[1])) << 16;
}
