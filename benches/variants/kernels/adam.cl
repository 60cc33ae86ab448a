__kernel void adam(__global float *p, __global float *m, __global float *v, __global const float *g, float rate, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  m[i] = 0.9f * m[i] + 0.1f * g[i];
  v[i] = 0.999f * v[i] + 0.001f * g[i] * g[i];
  p[i] -= rate * m[i] * rsqrt(v[i] + 1e-8f);
}
