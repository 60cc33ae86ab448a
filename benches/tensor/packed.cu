// Elementwise kernels, each by hand on pairs and as `plain_…` on single halves. `n` counts their elements.
#include <cuda_fp16.h>

#define KERNEL(name, T)                                                           \
  __device__ T name##_of(T x, T y, __half a);                                     \
  extern "C" __global__ void name(T *out, const T *x, const T *y, float a, int n) { \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                                \
    if (i < n) out[i] = name##_of(x[i], y[i], a);                                 \
  }                                                                               \
  __device__ T name##_of(T x, T y, __half a)

__device__ __half2 both(__half x) { return __half2half2(x); }

KERNEL(axpy, __half2) { return both(a) * x + y; }
KERNEL(plain_axpy, __half) { return a * x + y; }

KERNEL(bias_relu, __half2) { return __hmax2(x + y, both(0)); }
KERNEL(plain_bias_relu, __half) { return __hmax(x + y, 0); }

KERNEL(poly, __half2) { return ((x * both(0.25f) - both(3.0f)) * x + y) * -x; }
KERNEL(plain_poly, __half) { return ((x * __half(0.25f) - __half(3.0f)) * x + y) * -x; }

KERNEL(leaky, __half2) { return __hgt2(x, both(0)) * x + __hle2(x, both(0)) * (x * y); }
KERNEL(plain_leaky, __half) { return x > __half(0) ? x : x * y; }

KERNEL(in_floats, __half2) {
  float2 u = __half22float2(x), v = __half22float2(y);
  return __floats2half2_rn(u.x * 0.1f + v.x, u.y * 0.1f + v.y);
}
KERNEL(plain_in_floats, __half) { return float(x) * 0.1f + float(y); }
