// An integer operation on the bits of a float keeps those of a NaN, which neg.f32 and abs.f32 need not.
// RUN: expect %s
// run: --block=2 zeros:i32:4 list:i32:2143289635,-4194303 zeros:f32:2
// want: arg0 = [-4194013, 2143289345, 2143289635, 2143289345]
// compile: --chip=sm_90
// lacks: (neg|abs)\.f32
kernel void k(global float *o, global const float *a, global float*s) {
  size_t t = get_global_id(0);
  float v = a[t];
  o[t] = as_float(as_uint(v) ^ 0x80000000u);
  o[t+2] = as_float(as_uint(v) & 0x7fffffffu);
  s[t] = v + 1;
}
