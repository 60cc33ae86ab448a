// A local array of run-time size.
// RUN: expect %s
// run: --block=4 zeros:i32:4 5
// want: arg0 = [0, 10, 3, 19]
extern "C" __global__ void k(int *o, int n) {
  int *a = (int *)__builtin_alloca(n * sizeof(int));
  for (int i = 0; i < n; i++) a[i] = i * i + threadIdx.x;
  o[threadIdx.x] = a[(threadIdx.x * 3) % n];
}
