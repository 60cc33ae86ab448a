// RUN: ptx %s --chip=sm_90 --plan=plan.json --remarks 2> remarks | FileCheck %s
// RUN: ! grep 'as `keep_.*atomics combined' remarks
// RUN: ! grep 'as `keep_.*draws from a counter' remarks
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
extern "C" {

// Three totals, in a ragged launch whose blocks are not whole warps.
// RUN: launch='--kernel=totals --grid=7 --block=45 list:f32:0.5 list:i32:50,-9 iota:f32:301 iota:i32:301 301'; \
// RUN:   kopt check %s $launch --entry=$(entry_with combined %s $launch) | grep '^ok'; \
// RUN:   run_with combined %s $launch | FileCheck %s --check-prefix=TOTALS
// TOTALS: arg0: f32[1] = [45150.5]
// TOTALS: arg1: i32[2] = [0, 300]
// With no instance in range, -0 stays as it is.
// RUN: run_with combined %s --kernel=totals --block=32 list:f32:-0.0 list:i32:5,6 iota:f32:4 iota:i32:4 0 2>&1 \
// RUN:   | grep 'no buffer changed'
// CHECK-LABEL: .entry totals__plan1(
// CHECK: bar.sync
// CHECK-COUNT-3: {{(red|atom)\..*global}}
// CHECK-NOT: {{(red|atom)\.}}
// CHECK: .entry
__global__ void totals(float *sum, int *ends, const float *x, const int *k, int n) {
  int i = ID;
  if (i >= n) return;
  atomicAdd(sum, x[i]);
  atomicMin(&ends[0], k[i]);
  atomicMax(&ends[1], k[i]);
}

// The index's range gives the bins, some of them before the pointer. The buffer has only those that are used.
// RUN: run_with combined %s --kernel=ranged --grid=2 --block=4 zeros:i32:4 same:0+8 list:i8:-2,1,1,0,-2,1,1 7 \
// RUN:   | grep -F 'arg0: i32[4] = [2, 0, 1, 4]'
// CHECK-LABEL: .entry ranged__plan1(
// CHECK: .shared .align 16 .b8 {{.*}}[1024];
__global__ void ranged(int *start, int *middle, const signed char *x, int n) {
  int i = ID;
  if (i < n) atomicAdd(&middle[x[i]], 1);
}

// Keys beyond the window, and before it, go to global memory.
// RUN: run_with combined %s --kernel=keyed --block=8 zeros:f32:2060 list:i32:5,2052,2053,-5,5,2055,2053 iota:f32:7 7 > out
// RUN: values 0 < out | grep -nvx 0.0 | xargs | grep -x '1:3.0 11:4.0 2058:1.0 2059:8.0'
__global__ void keyed(float *sums, const int *key, const float *x, int n) {
  int i = ID;
  if (i < n && key[i] < 2055) atomicAdd(&sums[key[i] + 5], x[i]);
}

// Each row of blocks has its own bins, and each thread a loop.
// RUN: run_with combined %s --kernel=planes --grid=2,4 --block=128 zeros:i32:64 random:u8:1200 300
__global__ void planes(unsigned *bins, const unsigned char *x, int n) {
  for (int i = ID; i < n; i += blockDim.x * gridDim.x) atomicOr(&bins[blockIdx.y * 16 + x[blockIdx.y * n + i] % 16], 1u << i % 32);
}

// After a reduction of the kernel's own.
// RUN: run_with combined %s --kernel=warp_sums --grid=4 --block=96 zeros:i64:1 iota:i32:301 301 | grep -F '[45150]'
__global__ void warp_sums(unsigned long long *sum, const int *x, int n) {
  int i = ID, v = i < n ? x[i] : 0;
  for (int d = warpSize / 2; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
}

// Each instance that passes gets a place of its own, after those that were taken.
// RUN: launch='--kernel=compact --grid=3 --block=64 zeros:i32:66 list:i32:2 iota:i32:190 190'; \
// RUN:   ON=sim run %s $launch --entry=$(entry_with 'draws from a counter' %s $launch) > out
// RUN: values 0 < out | sort -n | diff - <(echo 0; echo 0; seq 0 3 189)
// RUN: values 1 < out | grep -x 66
__global__ void compact(int *out, int *count, const int *x, int n) {
  int i = ID;
  if (i < n && x[i] % 3 == 0) out[atomicAdd(count, 1)] = x[i];
}

// The instance would read its own update back.
__global__ void keep_read(int *sum, int *out, const int *x) {
  atomicAdd(&sum[x[ID]], 1);
  out[ID] = sum[ID];
}

// The two do not commute.
__global__ void keep_mixed(int *sum, const int *x) {
  atomicAdd(sum, x[ID]);
  atomicMax(sum, 7);
}

__global__ void keep_fenced(int *out, int *done) {
  out[ID] = 1;
  __threadfence();
  atomicAdd(done, 1);
}

__global__ void keep_system(int *sum, const int *x) { atomicAdd_system(sum, x[ID]); }

// The shuffle would wait for lanes that wait at the new barrier, where they used to return.
__global__ void keep_returned(int *sum, const int *x) {
  if (x[ID] < 0) return;
  atomicAdd(sum, __shfl_sync(~0u, x[ID], 0));
}

// A float's partial sums cannot be rebuilt.
__global__ void keep_float_result(float *out, float *sum, const float *x) { out[ID] = atomicAdd(sum, x[ID]); }

// Only the first blocks would find their bins in a window.
__global__ void keep_spread(int *sums, const int *x, int width) { atomicAdd(&sums[ID / width], x[ID]); }
}
