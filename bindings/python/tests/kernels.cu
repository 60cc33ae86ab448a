#include <cstdio>

extern "C" __global__ void saxpy(float *y, const float *__restrict__ x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = a * x[i] + y[i];
}

template <class T> __global__ void scale(T *x, T factor) { x[threadIdx.x] *= factor; }
template __global__ void scale<float>(float *, float);
template __global__ void scale<double>(double *, double);

// Its threads run in one order, so its arrays may overlap.
__global__ void shift(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] = from[i];
}

__global__ void positions(int *out) {
  out[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.z + threadIdx.z] = 100 * blockIdx.y + 10 * blockIdx.x + threadIdx.z;
}

struct Line { double slope; int offset; };
__global__ void evaluate(double *x, Line line) { x[threadIdx.x] = line.slope * x[threadIdx.x] + line.offset; }

__global__ void numbers(long long *out, bool flag, signed char small, unsigned big, long long wide, const int *maybe) {
  out[0] = flag, out[1] = small, out[2] = big, out[3] = wide, out[4] = maybe == nullptr;
}

__global__ void reverse(int *x) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void greet(int number) { printf("hello %d\n", number); }

__global__ void either(int *first, int *second, const int *which) { (*which ? first : second)[threadIdx.x] = 1; }
__global__ void count(int *counter) { atomicAdd(counter, 1); }
__global__ void leak(int **out, int *kept) { *out = kept; }
__device__ __noinline__ void fill(int *x) { x[threadIdx.x] = 7; }
__global__ void delegate(int *x) { fill(x); }
