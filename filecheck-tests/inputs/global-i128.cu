// A table of 128-bit constants.
// RUN: expect %s
// run: --block=3 zeros:i64:3
// want: arg0 = [0, 86, 0]
__constant__ unsigned __int128 powers[3] = {1, (unsigned __int128)10000000000ull * 10000000000ull, 7};
extern "C" __global__ void k(unsigned long long *o) {
  int t = threadIdx.x;
  o[t] = powers[t] >> 60;
}
