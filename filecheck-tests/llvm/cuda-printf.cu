// RUN: . %root/filecheck-tests/llvm/include/cuda.sh && cuda_ir -O2 %s > printf.ll
// RUN: ptx printf.ll > /dev/null
// RUN: kopt run printf.ll --on=sim --grid=1 --block=1 1 | FileCheck %s
// RUN: exits 1 kopt run printf.ll --on=sim --grid=1 --block=1 2 | FileCheck %s --check-prefix=FAILS
#include <cassert>
#include <cstdio>

__global__ void print(int one) {
  // CHECK: a 1 0.50 -4294967296 text
  printf("%c %d %.2f %lld %s\n", 'a', one, one / 2.0f, -(1ll << 32) * one, "text");
  // FAILS: cuda-printf.cu:[[@LINE+1]]: assertion `one == 1` failed
  assert(one == 1);
}
