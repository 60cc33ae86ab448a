// Like arithmetic on the two halves of a word is one instruction, with the same bits, subnormals included.
// RUN: expect %s
// run: list:f16:1,2,3,5,0,0,0.00000006,-0.00000012 0.5
// want: arg0 = [1, 2, 3, 5, 3.5, 6, 5.9604645e-08, -1.1920929e-07]
// run: --fp=fast list:f16:0,0,0.00000006,0.00000012,0,0,0,0 0.5
// want: arg0 = [0, 0, any, any, 5.9604645e-08, 1.1920929e-07, 0, 0]
// compile:
// has: fma\.rn\.f16x2
#include <cuda_fp16.h>
extern "C" __global__ void k(unsigned *words, float scale) {
  auto low = [](unsigned word) { return __ushort_as_half(word); };
  auto high = [](unsigned word) { return __ushort_as_half(word >> 16); };
  half factor = scale, first = low(words[0]) * factor + low(words[1]), second = high(words[0]) * factor + high(words[1]);
  words[2] = __half_as_ushort(first) | __half_as_ushort(second) << 16;
}
