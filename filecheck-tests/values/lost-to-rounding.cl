// Fusing one of two equal products makes their difference negative. That is allowed, but `kopt check` fails on it.
// RUN: exits 1 kopt check %s --fp=contract zeros:f32:1 1.0003 1.0003 | FileCheck %s
// RUN: kopt check %s --fp=strict zeros:f32:1 1.0003 1.0003 | grep '^ok'
// CHECK: the pass spmd-saturate loses a finite result to rounding: arg0[{{.}}] is {{[nN]a[nN]}}, and was 0.0; --fp=strict
kernel void k(global float *out, float x, float y) {
  out[0] = sqrt(x * x - y * y);
}
