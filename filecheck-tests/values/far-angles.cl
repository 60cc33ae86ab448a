// Past 2π the ISA allows its approximate sine a larger error, and so does `kopt check`.
// RUN: kopt check %s --fp=fast --block=64 iota:f32:64 zeros:f32:192 | grep '^ok'
kernel void k(global const float *x, global float *y) {
  int i = get_global_id(0);
  y[3 * i] = sin(x[i]);
  y[3 * i + 1] = cos(x[i]);
  y[3 * i + 2] = tan(x[i]);
}
