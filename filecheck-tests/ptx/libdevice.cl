// Every math function links, in both precisions and under each mode, and leaves no unresolved symbol.
// RUN: for mode in strict fast; do ptx --fp=$mode %s | FileCheck %s --implicit-check-not=.extern; done
//
// Only a kernel that uses libdevice needs it.
// RUN: ptx --cuda-home=nowhere %root/examples/saxpy.cl > /dev/null
// RUN: exits 1 kopt --cuda-home=nowhere %s | FileCheck %s --check-prefix=MISSING

#define ALL(x, y)                                                                                                  \
  sin(x) + cos(x) + tan(x) + asin(x) + acos(x) + atan(x) + atan2(x, y) + sinh(x) + cosh(x) + tanh(x) + asinh(x) +  \
      acosh(x) + atanh(x) + exp(x) + exp2(x) + expm1(x) + log(x) + log2(x) + log10(x) + log1p(x) + pow(x, y) +     \
      pown(x, 3) + cbrt(x) + erf(x) + erfc(x) + rsqrt(x) + fmod(x, y) + floor(x) + ceil(x) + round(x) + rint(x) +  \
      trunc(x) + copysign(x, y) + hypot(x, y) + isnormal(x) + isinf(y)

// CHECK: .entry floats
// MISSING: libdevice.cl:[[@LINE+1]]:{{[0-9]+}}: error: 'sinf' needs NVIDIA's libdevice{{.*}}pip install
kernel void floats(global float *out, float x, float y) { *out = ALL(x, y); }

// CHECK: .entry doubles
kernel void doubles(global double *out, double x, double y) { *out = ALL(x, y); }
