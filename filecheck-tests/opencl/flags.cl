// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: for flag in --fp=contract -cl-mad-enable -cl-unsafe-math-optimizations -cl-fast-relaxed-math; do \
// RUN:   kopt --pipeline=spmd-opt $flag %s | FileCheck %s --check-prefix=ACROSS || exit; done
// RUN: kopt --pipeline=spmd-opt --fp=strict %s | FileCheck %s --check-prefix=STRICT --implicit-check-not=fastmath
// RUN: kopt --pipeline=spmd-opt --fp=strict -cl-fast-relaxed-math %s | FileCheck %s --check-prefix=STRICT
// RUN: ptx --fp=strict %s | FileCheck %s --check-prefix=PTX

// CHECK-LABEL: func.func @across_statements
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// ACROSS-LABEL: func.func @across_statements
// ACROSS-NEXT: math.fma
// STRICT-LABEL: func.func @across_statements
// STRICT: arith.mulf
// STRICT: arith.addf
// ptxas does not fuse what has a rounding mode.
// PTX-LABEL: .entry across_statements
// PTX: mul.rn.f32
// PTX: add.rn.f32
kernel void across_statements(global float *out, float a, float b, float c) {
  float product = a * b;
  *out = product + c;
}

// CHECK-LABEL: func.func @within_an_expression
// CHECK-NEXT: math.fma
kernel void within_an_expression(global float *out, float a, float b, float c) { *out = a * b + c; }

// CHECK-LABEL: func.func @pragma_off
// CHECK: arith.mulf
// CHECK: arith.addf
kernel void pragma_off(global float *out, float a, float b, float c) {
#pragma OPENCL FP_CONTRACT OFF
  *out = a * b + c;
}

// CHECK-LABEL: func.func @explicit
// CHECK-COUNT-2: math.fma
// STRICT-LABEL: func.func @explicit
// STRICT: math.fma
// STRICT: arith.mulf
// STRICT: arith.addf
kernel void explicit(global float *out, float a, float b, float c) {
  out[0] = fma(a, b, c);
  out[2] = mad(a, c, b);
}

static float cancel(float x, float y) { return (x + y) - y; }

// STRICT-LABEL: func.func @inlined
// STRICT: arith.addf
// STRICT: arith.subf
kernel void inlined(global float *out, float x, float y) { *out = cancel(x, y); }

// No mode drops a rounding that a cast asks for.
// RUN: for mode in contract fast; do ptx --fp=$mode %s | FileCheck %s --check-prefix=CAST; done
// CAST-LABEL: .entry narrowed
// CAST: cvt.rn{{.*}}.f32.f64
kernel void narrowed(global double *out, double x) { *out = x - (double)(float)x; }
