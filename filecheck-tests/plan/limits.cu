// Each of these compiles without a plan, so it must with one, and no entry may need what its launch could lack.
// RUN: kopt %s --pipeline=spmd-opt --plan=plan.json --remarks 2> remarks | FileCheck %s --implicit-check-not='groups = [8, 8'
// RUN: test "$(grep -c 'row kept in shared memory' remarks)" = 1
// RUN: grep '`roomy__plan.`, with its row kept in shared memory' remarks

// The entry has 32 KB of its own, in place of dynamic shared memory that nothing uses.
// RUN: kopt run %s --entry=roomy__plan2 --dry-run --grid=64 --block=256 --shared=40000 zeros:f32:524288 zeros:f32:524288 8192 \
// RUN:   | grep '"roomy__plan.*"shared_bytes":0'

// A limit on registers must leave room for 1,024 threads.
// RUN: ptx %s --kernel=roomy --plan=plan.json --max-registers=255 | FileCheck %s --check-prefix=REGISTERS
// REGISTERS: .entry roomy__plan1(
// REGISTERS: .maxnreg 64

#define TWO_PASSES(scale)                                                                        \
    const float *x = in + (size_t)blockIdx.x * n;                                                \
    float sum = 0;                                                                               \
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += x[i];                               \
    scale;                                                                                       \
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[(size_t)blockIdx.x * n + i] = x[i] * sum;

#define EXCHANGE(array) array[threadIdx.x] = sum; __syncthreads(); sum += array[threadIdx.x ^ 1]

extern "C" __global__ void roomy(float *out, const float *in, int n) { TWO_PASSES(__syncthreads()) }

extern "C" __global__ void crowded(float *out, const float *in, int n) {
    __shared__ float large[4200];
    TWO_PASSES(EXCHANGE(large))
}

extern "C" __global__ void dynamic(float *out, const float *in, int n) {
    extern __shared__ float given[];
    TWO_PASSES(EXCHANGE(given))
}

// 64 work-groups in a block would give a thread 64 copies of `table`.
// CHECK: func.func @tabled(
extern "C" __global__ void tabled(float *c, const float *a, const float *b, const int *keys, int n) {
    __shared__ float ta[16][16], tb[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float table[1024], sum = 0;
    for (int t = 0; t < n; t += 16) {
        ta[y][x] = a[row * n + t + x];
        tb[y][x] = b[(t + y) * n + column];
        __syncthreads();
        for (int p = 0; p < 16; p++) sum += ta[y][p] * tb[p][x];
        __syncthreads();
    }
    table[keys[row]] = sum;
    c[row * n + column] = table[keys[column]];
}
