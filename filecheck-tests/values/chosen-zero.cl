// Zeros of either sign are equal, so each of these gives its constant. `min` and `max` would order them.
// RUN: expect %s
// run: --kernel=k list:f32:-0.0,0.0 zeros:i32:7
// want: arg1 = [0, 1, 0, 1, 0, 1, 0]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global const float *in, global uint *signs) {
  float minus = in[0], plus = in[1];
  double wide = minus;
  half narrow = plus;
  signs[0] = as_uint(minus < 0.0f ? minus : 0.0f) >> 31;
  signs[1] = as_uint(plus > -0.0f ? plus : -0.0f) >> 31;
  signs[2] = as_ulong(wide < 0.0 ? wide : 0.0) >> 63;
  signs[3] = as_ushort(narrow > -0.0h ? narrow : -0.0h) >> 15;
  signs[4] = as_uint(minus > 0.0f ? minus : 0.0f) >> 31;
  signs[5] = as_uint(plus < -0.0f ? plus : -0.0f) >> 31;
  signs[6] = as_uint(0.0f > minus ? minus : 0.0f) >> 31;
}

// This one agrees with the instruction, and gets it.
// RUN: kopt %s --kernel=relu | FileCheck %s
// CHECK: max.f32
kernel void relu(global float *p) { *p = *p > 0.0f ? *p : 0.0f; }
