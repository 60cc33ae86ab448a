// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s

// Whole batches, then the rest.
// RUN: run %s --kernel=total --no-plan --block=2 zeros:i32:2 iota:i32:21 0 21 | grep -F '[110, 100]'
// The counter wraps inside what would be a batch, and that ends the loop.
// RUN: run %s --kernel=wrapping --no-plan --block=2 zeros:i32:2 iota:i32:16 4294967292 | grep -F '[26, 28]'

// CHECK-LABEL: func.func @total(
// CHECK: scf.while
// CHECK: } do {
// CHECK-COUNT-4: spmd.load
// CHECK: arith.addi
// CHECK: scf.while
extern "C" __global__ void total(int *out, const int *in, unsigned first, unsigned n) {
    int sum = 0;
    for (unsigned i = first + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += in[i];
    out[threadIdx.x] = sum;
}

extern "C" __global__ void wrapping(int *out, const int *in, unsigned first) {
    int sum = 0;
    for (unsigned i = first + threadIdx.x; i > 1; i += blockDim.x) sum += in[i % 16];
    out[threadIdx.x] = sum;
}

// A store may change what the next iteration loads, so the loop stays as it is.
// CHECK-LABEL: func.func @shift(
// CHECK: spmd.load
// CHECK-NOT: spmd.load
extern "C" __global__ void shift(int *out, const int *in, unsigned n) {
    for (unsigned i = threadIdx.x; i < n; i += blockDim.x) out[i] = in[i];
}
