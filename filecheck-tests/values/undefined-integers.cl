// OpenCL C gives these some value of the type, so the code around them keeps its meaning.
// RUN: expect %s
// run: --kernel=divisions --block=4 zeros:i64:4 list:i64:10,-9223372036854775808,-9223372036854775808,7 list:i64:0,-1,2,-1
// want: arg0 = [-7, -8, -4611686018427387904, -7]
kernel void divisions(global long *out, global const long *x, global const long *y) {
  size_t i = get_global_id(0);
  long q = x[i] / y[i] + x[i] % y[i] + ((ulong)x[i] % (ulong)y[i] & 0);
  out[i] = y[i] == 0 ? -7 : y[i] == -1 && x[i] == LONG_MIN ? -8 : q;
}

// run: --kernel=constants zeros:i32:8 0
// want: arg0 = [1, 1, 2147483647, -2147483648, 0, 255, 127, 3]
static int quotient(int x, int y) { return x / y; }
kernel void constants(global int *out, int zero) {
#pragma clang diagnostic ignored "-Wdivision-by-zero"
#pragma clang diagnostic ignored "-Wliteral-conversion"
  int q = 1 / 0, r = quotient(5, 0);
  out[0] = q == q;
  out[1] = (r & zero) + 1;
  out[2] = (int)1e20f;
  out[3] = convert_int(-INFINITY);
  out[4] = (int)NAN;
  out[5] = convert_uchar4((float4)(300.f)).y;
  out[6] = (char)1e4;
  out[7] = ((int2)(6, 1) / (int2)(2, zero)).x;
}

// run: --kernel=conversions --block=4 zeros:i64:16 list:f32:1e20,-1e20,nan,-3.7
// want: arg0 = [2147483647, 255, 9223372036854775807, 32767, -2147483648, 0, -9223372036854775808, -32768, 0, 0, 0, 0, -3, 0, -3, -3]
kernel void conversions(global long *out, global const float *x) {
  size_t i = get_global_id(0);
  vstore4((long4)((int)x[i], (uchar)x[i], (long)x[i], (short)(double)x[i]), i, out);
}
