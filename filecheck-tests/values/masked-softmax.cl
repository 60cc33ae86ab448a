// A product is rounded for all of its uses, or for none. Here it also feeds the maximum.
// RUN: expect %s
// run: --fp=contract zeros:f32:2 list:f32:-3.4028235e38,-3.4028235e38 0.08838835
// want: arg0 = [0.5, 0.5]
kernel void k(global float *out, global const float *in, float scale) {
  float a = in[0] * scale;
  float b = in[1] * scale;
  float peak = fmax(a, b);
  float x = exp(a - peak), y = exp(b - peak);
  out[0] = x / (x + y);
  out[1] = y / (x + y);
}
