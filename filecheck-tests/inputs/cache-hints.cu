// Loads with cache hints.
// RUN: expect %s
// run: --kernel=streaming --block=4 zeros:f32:4 iota:f32:4
// want: arg0 = [0, 1, 2, 3]
// run: --kernel=read_only_half --block=4 zeros:f16:4 iota:f16:4
// want: arg0 = [0, 1, 2, 3]
// compile: --chip=sm_90
// has: ld\.global\.cs
#include <cuda_fp16.h>
extern "C" __global__ void streaming(float *out, const float *in) { out[threadIdx.x] = __ldcs(in + threadIdx.x); }
extern "C" __global__ void read_only_half(__half *out, const __half *in) { out[threadIdx.x] = __ldg(in + threadIdx.x); }
