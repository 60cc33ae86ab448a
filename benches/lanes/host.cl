// Each kernel has its twin in host.c, which loops over the grid itself.

kernel void saxpy(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = 2.5f * a[i] + b[i];
}

kernel void overlapping(global float *out, global const float *a, global const float *b, int n) {
  size_t i = get_global_id(0);
  out[i] = a[i] * b[i] - a[i];
}

kernel void stencil(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1) out[i] = 0.25f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
}

kernel void gemm(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  out[y * n + x] = sum;
}

kernel void rows(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int y = get_global_id(0);
  for (int x = 0; x < n; x++) out[y * n + x] = a[y * n + x] * b[y] + 1;
}

kernel void mandelbrot(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int x = get_global_id(0), y = get_global_id(1), steps = 0;
  float re = 3.0f * x / n - 2, im = 2.0f * y / n - 1, u = re, v = im;
  for (; steps < 64 && u * u + v * v <= 4; steps++) {
    float next = u * u - v * v + re;
    v = 2 * u * v + im;
    u = next;
  }
  out[y * n + x] = steps;
}

kernel void nbody(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int i = get_global_id(0);
  float force = 0;
  for (int j = 0; j < n; j++) {
    float d = a[j] - a[i], r = d * d + 0.01f;
    force += b[j] * d / (r * sqrt(r));
  }
  out[i] = force;
}

kernel void sigmoid(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = 1 / (1 + exp(-a[i])) + sin(b[i]);
}

kernel void hash(global float *restrict out, global const float *restrict a, global const float *restrict b, int n) {
  int i = get_global_id(0);
  uint h = i * 2654435761u;
  h = (h ^ h >> 15) * 2246822519u;
  out[i] = a[(h ^ h >> 13) % n];
}
