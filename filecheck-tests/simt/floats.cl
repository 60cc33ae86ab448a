// RUN: kopt --pipeline=spmd-to-simt %s | FileCheck %s --implicit-check-not=fastmath
// RUN: kopt --pipeline=spmd-to-simt --fp=fast %s | FileCheck %s --check-prefix=FAST --implicit-check-not=fastmath
// RUN: ptx %s | FileCheck %s --check-prefix=PTX
// RUN: ptx --fp=fast %s | FileCheck %s --check-prefix=FAST-PTX

// CHECK-LABEL: func.func @exact
// CHECK: math.sqrt
// CHECK: arith.divf
// FAST-LABEL: func.func @exact
// FAST-SAME: simt.flush_subnormals
// FAST: simt.approx sqrt
// FAST: simt.approx div
// PTX-LABEL: .entry exact
// PTX: sqrt.rn.f32
// PTX: div.rn.f32
// FAST-PTX-LABEL: .entry exact
// FAST-PTX: sqrt.approx.ftz.f32
// FAST-PTX: div.approx.ftz.f32
// FAST-PTX: add.rn.ftz.f32
kernel void exact(global float *out, float x, float y) { *out = sqrt(x) / y + x; }

// CHECK-LABEL: func.func @native
// CHECK: simt.approx sin
// CHECK: arith.mulf
// CHECK: simt.approx exp2
// PTX-LABEL: .entry native
// PTX: sin.approx.f32
// PTX: ex2.approx.f32
kernel void native(global float *out, float x) { *out = native_exp(native_sin(x)); }

// A negative base has a logarithm only once its sign is set aside.
// FAST-PTX-LABEL: .entry cube
// FAST-PTX: abs{{.*}}.f32 [[SIZE:%r[0-9]+]], [[X:%r[0-9]+]];
// FAST-PTX: lg2.approx.ftz.f32 %{{.*}}, [[SIZE]];
// FAST-PTX: copysign.f32 %{{.*}}, [[X]],
kernel void cube(global float *out, float x) { *out = pow(x, 3.0f); }

// The hardware approximates only floats.
// FAST-LABEL: func.func @doubles
// FAST: math.exp %{{.*}} : f64
// FAST: arith.divf %{{.*}} : f64
kernel void doubles(global double *out, double x) { *out = exp(x) / x; }

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK-LABEL: func.func @halves
// CHECK: math.tanh %{{.*}} : f32
// CHECK: math.fma %{{.*}} : f16
// PTX-LABEL: .entry halves
// PTX: fma.rn.f16
kernel void halves(global half *p) { p[0] = tanh(p[3]) * p[5] + p[7]; }
