// RUN: ptx %s --chip=sm_90 --plan=plan.json --remarks 2> remarks | FileCheck %s
// RUN: ! grep 'as `keep_.*shuffles between' remarks
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {

// A warp for each row, where the last warp returns. The two lowest levels of the butterfly are in registers.
// RUN: launch='--kernel=centre --block=192 zeros:f32:200 random:f32:200 5 40'; \
// RUN:   kopt check %s $launch --entry=$(entry_with 'shuffles between' %s $launch) | grep '^ok'; \
// RUN:   run_with 'shuffles between' %s $launch
// A warp of such a block would hold parts of two rows.
// RUN: launch='--kernel=centre --block=48 zeros:f32:40 random:f32:40 1 40'; \
// RUN:   exits 1 kopt run %s $launch --entry=$(entry_with 'shuffles between' %s $launch) | grep 'multiple of 32'
// CHECK-LABEL: .entry centre__plan1(
// CHECK: ld.global{{.*}}.v4
// CHECK-COUNT-12: shfl.sync.bfly.b32 {{.*}}, -1;
// CHECK-NOT: shfl
// CHECK: st.global.v4
__global__ void centre(float *out, const float *in, int rows, int cols) {
  int row = ID / 32, lane = threadIdx.x & 31;
  if (row >= rows) return;
  float sum = 0;
  for (int c = lane; c < cols; c += warpSize) sum += in[row * cols + c];
  for (int d = 16; d; d >>= 1) sum += __shfl_xor_sync(~0u, sum, d);
  for (int c = lane; c < cols; c += warpSize) out[row * cols + c] = in[row * cols + c] - sum;
}

// The warps go round different numbers of times, so each names only its own lanes.
// RUN: run_with 'shuffles between' %s --kernel=scans --block=96 zeros:i32:128 random:i32:128 4
__global__ void scans(int *out, const int *in, int rows) {
  int lane = threadIdx.x % 32;
  for (int row = ID / 32; row < rows; row += gridDim.x * blockDim.x / 32) {
    int v = in[row * 32 + lane];
    for (int d = 1; d < 16; d *= 2) {
      int below = __shfl_up_sync(~0u, v, d, 16);
      if (lane % 16 >= d) v += below;
    }
    out[row * 32 + lane] = v;
  }
}

// RUN: run_with 'shuffles between' %s --chip=sm_80 --kernel=votes --grid=3 --block=32 zeros:u8:96 random:u8:96 96 5
#if __CUDA_ARCH__ >= 800
__global__ void votes(unsigned char *out, const unsigned char *in, int n, int from) {
  int i = ID;
  if (i >= n) return;
  unsigned v = in[i], odd = __ballot_sync(~0u, v & 1);
  out[i] = (odd >> i % 29) + __any_sync(~0u, v > 97) + 2 * __all_sync(~0u, v > 1) + __reduce_max_sync(~0u, v) +
           __shfl_sync(~0u, v, from) + __shfl_down_sync(~0u, v, 3);
}
#endif

// The product was rounded for the shuffle, so it must not fuse with the sum now that it stays in a register.
// RUN: launch='--kernel=squares --block=64 zeros:f32:64 random:f32:64 64'; \
// RUN:   ON=sim run %s $launch --no-plan > want; \
// RUN:   ON=sim run %s $launch --entry=$(entry_with 'shuffles between' %s $launch) | diff want -
__global__ void squares(float *out, const float *in, int n) {
  int i = ID;
  if (i >= n) return;
  float v = in[i] * in[i], w = in[i] * 1.7f;
  out[i] = (v + __shfl_xor_sync(~0u, v, 1)) * (w - __shfl_sync(~0u, w, 5));
}

// A block for each row, with a second stage in shared memory.
// RUN: run_with 'shuffles between' %s --kernel=shares --grid=2 --block=96 zeros:f32:400 random:f32:400 200
__global__ void shares(float *out, const float *in, int cols) {
  __shared__ float parts[32];
  float sum = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) sum += in[blockIdx.x * cols + c];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (int w = 0; w < blockDim.x / 32; w++) sum += parts[w];
  for (int c = threadIdx.x; c < cols; c += blockDim.x) out[blockIdx.x * cols + c] = in[blockIdx.x * cols + c] / sum;
}

__global__ void keep_partial_mask(int *out, const int *in) {
  out[ID] = threadIdx.x % 32 < 16 ? __shfl_xor_sync(0xffff, in[ID], 1) : 0;
}

// The halves of the warp meet at different instructions.
__global__ void keep_split(int *out, const int *in) {
  int v = in[ID];
  if (threadIdx.x % 32 < 16) out[ID] = __shfl_xor_sync(~0u, v, 16);
  else out[ID] = __shfl_xor_sync(~0u, -v, 1) + 1;
}

// Some of a thread's lanes would have returned.
__global__ void keep_returned(int *out, const int *in) {
  int v = in[ID];
  if (v < 0) return;
  out[ID] = __ballot_sync(~0u, v & 1);
}

__global__ void keep_active_mask(int *out, const int *in) { out[ID] = __shfl_sync(__activemask(), in[ID], 0); }
}
