// RUN: . %root/filecheck-tests/llvm/include/cuda.sh && same_as_nvcc -O2
#include <cuda_fp16.h>

#include "include/results.h"

#define MODES(name, ...) \
  out.put(name##_rn(__VA_ARGS__)), out.put(name##_rz(__VA_ARGS__)), out.put(name##_ru(__VA_ARGS__)), \
  out.put(name##_rd(__VA_ARGS__))

extern "C" __global__ void numbers(unsigned long long *all) {
  Results out(all);
  float x = out.real(), y = out.real(), z = out.real();
  long long wide = out.bits();
  int i = out.bits(), j = out.bits();
  double d = __longlong_as_double(wide), e = x * 1.1;

  MODES(__fadd, x, y), MODES(__fsub, x, x), MODES(__fmul, x, y), MODES(__fdiv, x, y), MODES(__fsqrt, x);
  MODES(__frcp, y), MODES(__fmaf, x, y, z), MODES(__dadd, d, e), MODES(__dmul, d, e), MODES(__ddiv, d, e);
  MODES(__float2int, x), MODES(__float2ull, y), MODES(__int2float, i), MODES(__ull2double, wide);
  MODES(__double2float, e);
  out.put(__saturatef(x)), out.put(fminf(x, y)), out.put(rintf(z)), out.put(fmodf(x, y)), out.put(expf(z));
  out.put(ldexpf(x, i % 200)), out.put(sinpif(y)), out.put(exp10(e)), out.put(remainderf(y, z));
  out.put(hypotf(x, y));

  out.put(__mulhi(i, j)), out.put(__umul64hi(wide, wide)), out.put(__mul24(i, j)), out.put(__sad(i, j, 1));
  out.put(__byte_perm(i, j, wide)), out.put(__brev(i)), out.put(__ffs(j << 9)), out.put(__clzll(wide >> 20));
  out.put(__funnelshift_lc(i, j, wide & 63)), out.put(__dp4a(i, j, 3)), out.put(__hadd(i, j));
  out.put(__double2hiint(d));

  __half2 pair = __floats2half2_rn(x, y), other = __float2half2_rn(z);
  out.put(__high2float(__hfma2(pair, other, pair))), out.put(__half2float(__float2half_rd(x)));
  out.put(__hlt(pair.x, other.y)), out.put(__half2int_rz(pair.y));
}
