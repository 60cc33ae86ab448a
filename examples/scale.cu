// Multiplies an array by a factor, in place.
template <class T> __global__ void scale(T *x, T factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] *= factor;
}

// kopt ignores host code, but compiles the kernels that it launches.
void scale_both(float *floats, double *doubles, int n) {
  scale<<<(n + 255) / 256, 256>>>(floats, 2.0f, n);
  scale<<<(n + 255) / 256, 256>>>(doubles, 2.0, n);
}
