// The loops of host.cl's kernels, in plain C.
#include <math.h>
#include <stddef.h>

void saxpy(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++) out[i] = 2.5f * a[i] + b[i];
}

void overlapping(float *out, const float *a, const float *b, int n) {
  for (size_t i = 0; i < (size_t)n; i++) out[i] = a[i] * b[i] - a[i];
}

void stencil(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      int i = y * n + x;
      out[i] = 0.25f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
    }
}

void gemm(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
      out[y * n + x] = sum;
    }
}

void rows(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) out[y * n + x] = a[y * n + x] * b[y] + 1;
}

void mandelbrot(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      int steps = 0;
      float re = 3.0f * x / n - 2, im = 2.0f * y / n - 1, u = re, v = im;
      for (; steps < 64 && u * u + v * v <= 4; steps++) {
        float next = u * u - v * v + re;
        v = 2 * u * v + im;
        u = next;
      }
      out[y * n + x] = steps;
    }
}

void nbody(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++) {
    float force = 0;
    for (int j = 0; j < n; j++) {
      float d = a[j] - a[i], r = d * d + 0.01f;
      force += b[j] * d / (r * sqrtf(r));
    }
    out[i] = force;
  }
}

void sigmoid(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++) out[i] = 1 / (1 + expf(-a[i])) + sinf(b[i]);
}

void hash(float *restrict out, const float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++) {
    unsigned h = i * 2654435761u;
    h = (h ^ h >> 15) * 2246822519u;
    out[i] = a[(h ^ h >> 13) % n];
  }
}
