// OpenCL C contracts within one expression only.
// RUN: expect %s
// run: --block=2 zeros:f32:2 list:f32:1.2345678,1000.001
// want: arg0 = [0.00019276142, 0.0009765625]
kernel void split(global float *low, global const float *x) {  // Veltkamp's split, as in double-float libraries
  float a = x[get_global_id(0)];
  float c = 4097.f * a;
  float t = c - a;
  float high = c - t;
  low[get_global_id(0)] = a - high;
}
