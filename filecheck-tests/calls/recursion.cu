// Direct and mutual recursion, with a private array in each frame, and lanes that go to different depths.
// RUN: expect %s
// RUN: kopt check %s --block=6 zeros:i32:18
// run: --block=6 zeros:i32:18
// want: arg0 = [0, 1, 1, 2, 3, 5, 1, 0, 1, 0, 1, 0, 0, 1, 4, 10, 20, 35]
// compile:
// has: call\.uni.*fibonacci
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ bool is_odd(int n);
__device__ bool is_even(int n) { return n == 0 || is_odd(n - 1); }
__device__ bool is_odd(int n) { return n != 0 && is_even(n - 1); }

// Each frame reads its own array after the deeper ones have written theirs.
__device__ int pyramid(int n) {
  int own[8];
  for (int i = 0; i <= n; i++)
    own[i] = i;
  int sum = n ? pyramid(n - 1) : 0;
  for (int i = 0; i <= n; i++)
    sum += own[i];
  return sum;
}

extern "C" __global__ void k(int *out) {
  int n = threadIdx.x;
  out[n] = fibonacci(n);
  out[6 + n] = is_even(n);
  out[12 + n] = pyramid(n);
}
