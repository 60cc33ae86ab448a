// An instruction that CUDA's headers write as inline PTX.
// RUN: expect %s
// run: --chip=sm_90 list:f16:2,3,1
// want: arg0 = [7, 3, 1]
#include <cuda_fp16.h>
extern "C" __global__ void k(__half *x) { x[0] = __hfma_relu(x[0], x[1], x[2]); }
