// `__syncthreads_count` and its kin are one instruction each, and take no shared memory. PTX's `copysign` has the sign first.
// RUN: expect %s
// run: --block=40 zeros:i32:6 -1.0
// want: arg0 = [14, 0, 1, 1, 0, -5]
// compile:
// has: bar(rier)?\.red\.popc
// lacks: \.shared
extern "C" __global__ void k(int *out, float sign) {
  int t = threadIdx.x, thirds = __syncthreads_count(t % 3 == 0), most = __syncthreads_and(t < 39);
  int all = __syncthreads_and(t < 40), one = __syncthreads_or(t == 35), none = __syncthreads_or(t == 40);
  asm("copysign.f32 %0, %0, %1;" : "+f"(sign) : "f"(5.0f));
  if (t == 0)
    out[0] = thirds, out[1] = most, out[2] = all, out[3] = one, out[4] = none, out[5] = sign;
}
