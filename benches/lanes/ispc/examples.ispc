// Three of the examples, as ISPC. Each takes the arguments of its twin.

export void compact(uniform float out[], uniform int count[], uniform float given[], uniform int n) {
  foreach (i = 0 ... n) {
    float x = given[i];
    if (x > 0) count[0] += packed_store_active((uniform int *uniform)out + count[0], (int)intbits(x));
  }
}

export void softmax(uniform float out[], uniform float given[], uniform int rows, uniform int columns) {
  for (uniform int start = 0; start < rows * columns; start += columns) {
    float own_top = floatbits(0xFF800000), own_sum = 0;
    foreach (i = start ... start + columns) own_top = max(own_top, given[i]);
    uniform float top = reduce_max(own_top);
    foreach (i = start ... start + columns) own_sum += out[i] = exp(given[i] - top);
    uniform float sum = reduce_add(own_sum);
    foreach (i = start ... start + columns) out[i] /= sum;
  }
}

task void row(uniform int out[], uniform int width, uniform int height, uniform int limit) {
  uniform float im = -1.0f + 2.0f * ((uniform float)(uniform int)taskIndex / height);
  foreach (column = 0 ... width) {
    float re = -2.0f + 3.0f * ((float)column / width);
    float x = re, y = im;
    int steps = 0;
    for (; x * x + y * y <= 4 && steps < limit; steps++) {
      float next = x * x - y * y + re;
      y = x * y + x * y + im;
      x = next;
    }
    out[taskIndex * width + column] = steps;
  }
}

export void mandelbrot(uniform int out[], uniform int width, uniform int height, uniform int limit) {
  launch[height] row(out, width, height, limit);
  sync;
}
