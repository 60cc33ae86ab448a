// The input has `taps` more elements than the output.
__kernel void fir(__global float *out, __global const float *in, __global const float *coef, int taps, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float sum = 0.0f;
  for (int k = 0; k < taps; k++)
    sum += coef[k] * in[i + k];
  out[i] = sum;
}
