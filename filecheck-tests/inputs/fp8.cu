// An 8-bit float.
// RUN: expect %s
// run: --chip=sm_90 zeros:f32:1 list:i8:56
// want: arg0 = [1.0]
#include <cuda_fp8.h>
extern "C" __global__ void k(float *out, const __nv_fp8_e4m3 *in) { out[0] = float(in[0]); }
