// An atomic sum of halves.
// RUN: expect %s
// run: --chip=sm_90 --block=4 zeros:f16:2
// want: arg0 = [4, 0]
#include <cuda_fp16.h>
extern "C" __global__ void k(__half *total) { atomicAdd(total, __float2half(1.0f)); }
