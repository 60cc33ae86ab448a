// Coarsening must not multiply a large private array.
// RUN: expect %s
// on: sim
// run: --block=32 zeros:f32:32 iota:f32:32 iota:f32:4 0 0
// want: arg0 = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0, 18.0, 19.0, 20.0, 21.0, 22.0, 23.0, 24.0, 25.0, 26.0, 27.0, 28.0, 29.0, 30.0, 31.0]
kernel void k(global float *y, global const float *x, global const float *w, int j, int n) {
  int i = get_global_id(0);
  float scratch[20000];
  scratch[j] = x[i];
  float s = 0;
  for (int p = 0; p < n; p++) s += exp(w[p]) * x[i];
  y[i] = s + scratch[n];
}
