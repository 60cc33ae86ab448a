// RUN: ptx %s > /dev/null
// RUN: run %s --grid=1 --block=1 zeros:f16:8 | FileCheck %s --match-full-lines
#include "include/show.h"

#define MODES(type, format, x) \
  SHOW(format " " format " " format " " format, convert_##type##_rte(V(x)), convert_##type##_rtz(V(x)), \
       convert_##type##_rtp(V(x)), convert_##type##_rtn(V(x)))

#define HALF_MODES(x) \
  vstore_half_rte(V(x), 0, halves), vstore_half_rtz(V(x), 1, halves), vstore_half_rtp(V(x), 2, halves), \
  vstore_half_rtn(V(x), 3, halves), SHOW("%04v4hx", vload4(0, (global ushort *)halves))

kernel void conversions(global half *halves) {
  MODES(int, "%d", -2.5f);                    // CHECK: -2 -2 -2 -3
  MODES(uchar_sat, "%d", 255.5f);             // CHECK-NEXT: 255 255 255 255
  MODES(long_sat, "%lx", 0x1p63);             // CHECK-NEXT: {{(7f{15} ){3}7f+}}
  MODES(float, "%.0f", 16777219);             // CHECK-NEXT: 16777220 16777218 16777220 16777218
  MODES(float, "%.0f", -16777217);            // CHECK-NEXT: -16777216 -16777216 -16777216 -16777218
  MODES(float, "%.0f", UINT_MAX);             // CHECK-NEXT: 4294967296 4294967040 4294967296 4294967040
  MODES(double, "%a", LONG_MAX);              // CHECK-NEXT: 0x1p+63 0x1.fffffffffffffp+62 0x1p+63 0x1.fffffffffffffp+62
  MODES(float, "%a", 1e300);                  // CHECK-NEXT: inf 0x1.fffffep+127 inf 0x1.fffffep+127
  MODES(float, "%a", -1e-300);                // CHECK-NEXT: -0x0p+0 -0x0p+0 -0x0p+0 -0x1p-149
  MODES(half, "%.0f", -70000);                // CHECK-NEXT: -inf -65504 -65504 -inf
  HALF_MODES(1.0005f);                        // CHECK-NEXT: 3c01,3c00,3c01,3c00
  HALF_MODES(-1e-20f);                        // CHECK-NEXT: 8000,8000,8000,8001
  // By way of `float`, this would be a tie.
  HALF_MODES(0x1.0020000001p0);               // CHECK-NEXT: 3c01,3c00,3c01,3c00

  // An aligned vector of three halves takes the room of four.
  vstorea_half3(V((float3)(1, 2, 3)), 1, halves);
  SHOW("%v3hlg", vload_half3(0, halves + 4)); // CHECK-NEXT: 1,2,3
  SHOW("%v4hhd", convert_char4_sat(V((uint4)(0, 127, 128, UINT_MAX)))); // CHECK-NEXT: 0,127,127,127
}
