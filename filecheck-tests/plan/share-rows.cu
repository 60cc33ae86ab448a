// RUN: kopt %s --fp=fast --pipeline=spmd-opt --plan=plan.json --remarks -o /dev/null 2> remarks
// RUN: ! grep 'as `keep_.*a warp for each row' remarks
// Without `reassoc`, a float sum keeps its order.
// RUN: ptx %s --kernel=matvec --plan=plan.json --remarks 2>&1 | FileCheck %s --implicit-check-not='a warp for each row'
// CHECK: .entry matvec(
#define ROW (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {

// The sum starts from memory, which only one lane may then write. Whole numbers are exact in any order.
// RUN: for cols in 0 4 136; do \
// RUN:   run_with 'a warp for each row' %s --fp=fast --kernel=matvec --block=7 iota:f32:7 iota:f32:816 iota:f32:136 6 $cols; done
__global__ void matvec(float *y, const float *a, const float *x, int rows, int cols) {
  int r = ROW;
  if (r >= rows) return;
  float sum = y[r];
  for (int c = 0; c < cols; c++)
    if (x[c] < 100) sum += a[(size_t)r * cols + c];
  y[r] = sum;
}

// RUN: launch='--fp=fast --kernel=softmax --block=4 zeros:f32:408 random:f32:408 3 136'; \
// RUN:   kopt check %s $launch --entry=$(entry_with 'a warp for each row' %s $launch) | grep '^ok'
__global__ void softmax(float *out, const float *in, int rows, int cols) {
  int r = ROW;
  if (r >= rows) return;
  const float *x = in + (size_t)r * cols;
  float *y = out + (size_t)r * cols, most = x[0], sum = 0;
  for (int c = 0; c < cols; c++)
    if (x[c] > most) most = x[c];
  for (int c = 0; c < cols; c++) sum += y[c] = expf(x[c] - most);
  for (int c = 0; c < cols; c++) y[c] /= sum;
}

// These need no flag. A NaN is skipped, and the atomic is made once.
// RUN: run_with 'a warp for each row' %s --kernel=peaks --block=4 zeros:f32:2 zeros:i32:1 list:f32:1,nan,3,-2,nan,-8,-7,nan 2 4 > out
// RUN: grep -F '[3.0, -7.0]' out && grep -F 'i32[1] = [3]' out
__global__ void peaks(float *out, int *nans, const float *in, int rows, int cols) {
  int r = ROW, count = 0;
  if (r >= rows) return;
  float most = -INFINITY;
  for (int c = 0; c < cols; c++) {
    most = fmaxf(most, in[r * cols + c]);
    count += (__float_as_int(in[r * cols + c]) & 0x7fffffff) > 0x7f800000;
  }
  out[r] = most;
  atomicAdd(nans, count);
}

__global__ void keep_prefix(float *out, const float *in, int cols) {
  float sum = 0;
  for (int c = 0; c < cols; c++) out[ROW * cols + c] = sum += in[ROW * cols + c];
}

__global__ void keep_horner(float *out, const float *in, int cols) {
  float sum = 0;
  for (int c = 0; c < cols; c++) sum = 0.5f * sum + in[ROW * cols + c];
  out[ROW] = sum;
}

// Each iteration reads what the last wrote.
__global__ void keep_recurrence(float *x, int cols) {
  for (int c = 1; c < cols; c++) x[(size_t)ROW * cols + c] += x[(size_t)ROW * cols + c - 1];
}

__global__ void keep_argmax(int *out, const float *in, int cols) {
  float most = 0;
  int place = 0;
  for (int c = 0; c < cols; c++)
    if (in[ROW * cols + c] > most) most = in[ROW * cols + c], place = c;
  out[ROW] = place;
}
}
