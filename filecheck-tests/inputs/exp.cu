// `expf` is libdevice's ten instructions: none that flushes or saturates is emulated.
// RUN: expect %s
// run: --chip=sm_90 --block=4 list:f32:0,1,-2,-200
// want: arg0 = [1, 2.7182817, 0.13533528, 0]
// compile: --chip=sm_90
// has: ex2\.approx\.ftz\.f32
// lacks: selp|setp
extern "C" __global__ void k(float *x) { x[threadIdx.x] = expf(x[threadIdx.x]); }
