// A kernel is found by its name in the source.
// RUN: expect %s
// run: --kernel=twice --block=4 iota:f32:4
// want: arg0 = [0, 2, 4, 6]
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
__global__ void thrice(float *x) { x[threadIdx.x] *= 3; }
