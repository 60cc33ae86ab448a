// A float that is out of range converts to some uchar, never to 260.
// RUN: expect %s
// run: --block=4 zeros:i32:4 list:f32:0.5,1.0,1.02,2.0
// want: arg0 = [1, 1, 1, 1]
kernel void level(global int *fits, global const float *x) {
  size_t i = get_global_id(0);
  uchar b = convert_uchar(x[i] * 255.f);
  volatile int wide = b;
  fits[i] = wide < 256;
}
