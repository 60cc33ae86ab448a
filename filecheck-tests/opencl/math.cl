// The functions that are built from operations, then those that link from libclc.
// RUN: ptx %s | FileCheck %s --check-prefix=PTX
// RUN: run %s --grid=1 --block=1 zeros:i32:4 | FileCheck %s --match-full-lines
// PTX: .entry math
#include "include/show.h"

kernel void math(global int *exponents) {
  float whole;
  BITS(fract(V(-0x1p-30f), &whole));                      // CHECK: 3f7fffff
  SHOW("%g", whole);                                      // CHECK-NEXT: -1
  SHOW("%g", modf(V(-INFINITY), &whole));                 // CHECK-NEXT: -0
  BITS(nextafter(V(0.0f), V(-1.0f)));                     // CHECK-NEXT: 80000001
  BITS(nextafter(V(-1.0f), V(0.0f)));                     // CHECK-NEXT: bf7fffff
  SHOW("%g", maxmag(V(-3.0f), V(2.0f)));                  // CHECK-NEXT: -3
  SHOW("%a", hypot(V(0x3p120f), V(0x4p120f)));            // CHECK-NEXT: 0x1.4p+122
  SHOW("%g", hypot(V(NAN), V(-INFINITY)));                // CHECK-NEXT: inf
  SHOW("%d", isnan(nan(V(0u))));                          // CHECK-NEXT: 1
  SHOW("%v2hlg", pown(V((float2)(2, -2)), V((int2)(-2, 5)))); // CHECK-NEXT: 0.25,-32
  SHOW("%g %g", pown(V(-3.0f), 3), pow(V(-3.0), 2.0));    // CHECK-NEXT: -27 9
  SHOW("%ld", mad_sat(V(LONG_MIN), V(-1L), V(-2L)));      // CHECK-NEXT: 9223372036854775806
  SHOW("%d", mad_sat(V((uchar)16), V((uchar)15), V((uchar)16))); // CHECK-NEXT: 255
  SHOW("%v4hld", shuffle2(V((int2)(1, 2)), V((int2)(3, 4)), V((uint4)(3, 0, 6, 1)))); // CHECK-NEXT: 4,1,3,2

  SHOW("%v3hlg", frexp(V((float3)(8, 0.75f, 0x1p-140f)), (global int3 *)exponents)); // CHECK-NEXT: 0.5,0.75,0.5
  SHOW("%v3hld", vload3(0, exponents));                   // CHECK-NEXT: 4,0,-139
  SHOW("%v2lg", ldexp(V((double2)(3, 5)), V(4)));         // CHECK-NEXT: 48,80
  SHOW("%g", remquo(V(11.0f), V(3.0f), exponents));       // CHECK-NEXT: -1
  SHOW("%d", *exponents);                                 // CHECK-NEXT: 4
  SHOW("%d", ilogb(V(1000.0f)));                          // CHECK-NEXT: 9
  SHOW("%.5g", rootn(V(-32.0f), V(5)));                   // CHECK-NEXT: -2
  SHOW("%g", (float)cospi(V((half)1)));                   // CHECK-NEXT: -1
  SHOW("%.5g", tgamma(V(6.0f)));                          // CHECK-NEXT: 120

  // libclc alone gets each of these wrong.
  SHOW("%a", ldexp(V(0x1p-130f), V(4)));                  // CHECK-NEXT: 0x1p-126
  SHOW("%d", isnan(ldexp(V((double)NAN), V(7))));         // CHECK-NEXT: 1
  SHOW("%a", remainder(V(1.0f), V(0x3p-140f)));           // CHECK-NEXT: 0x1p-140
  SHOW("%g", remquo(V(54898.0f), V(0x1p-149f), exponents)); // CHECK-NEXT: 0
  SHOW("%a", rootn(V(FLT_MIN), V(1)));                    // CHECK-NEXT: 0x1p-126
  SHOW("%g", powr(V(176.0), V(-1e246)));                  // CHECK-NEXT: 0
  SHOW("%g", fabs(tgamma(V(-172.81f))));                  // CHECK-NEXT: 0
  SHOW("%v4hld", isnan(powr(V((float4)(0, 1, -1, 0)), V((float4)(0, INFINITY, 2, 2))))); // CHECK-NEXT: -1,-1,-1,0
}
