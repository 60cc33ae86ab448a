// One dynamic array, declared with both C and C++ linkage.
// RUN: expect %s
// run: --block=2 --shared=8 zeros:i32:2
// want: arg0 = [6, 5]
__device__ int neighbour() {
  extern __shared__ int cells[];
  return cells[threadIdx.x ^ 1];
}
extern "C" __global__ void k(int *out) {
  extern __shared__ int cells[];
  cells[threadIdx.x] = 5 + threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = neighbour();
}
