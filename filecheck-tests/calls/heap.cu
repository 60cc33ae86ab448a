// `malloc` and `free` are the driver's.
// RUN: expect %s
// on: sim
// run: --block=3 zeros:i32:3
// want: arg0 = [0, 1, 3]
extern "C" __global__ void k(int *out) {
  int n = threadIdx.x + 1, *own = new int[n];
  for (int i = 0; i < n; i++)
    own[i] = i + (i ? own[i - 1] : 0);
  out[n - 1] = own[n - 1];
  delete[] own;
}
