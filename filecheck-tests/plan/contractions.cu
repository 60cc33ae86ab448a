// RUN: kopt --pipeline=spmd-opt --chip=sm_90 --plan=plan.json --remarks %s 2> remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < remarks

// A ragged product in tiles has the bits of the plain one, with a last strip of 3 iterations.
// RUN: launch='--kernel=shortest --grid=6 --block=256 random:f32:1365 random:f32:399 random:f32:1235 21 65 19'; \
// RUN:   ON=interp run %s $launch --no-plan > want; ON="sim $GPU" run %s $launch --entry=shortest__plan1 | diff want -
// RUN: exits 1 kopt run %s --kernel=shortest --entry=shortest__plan1 --grid=5 --block=256 \
// RUN:   zeros:f32:1365 zeros:f32:399 zeros:f32:1235 21 65 19 | grep 'cover parameter 3 times parameter 4'

// One id stands for a row and a column, and the arithmetic is no sum of products.
// CHECK-LABEL: func.func @shortest__plan1(
// CHECK-SAME: groups = [8, 8, 1]
// CHECK-SAME: {columns = 4 : i64, kind = "matrix", rows = 3 : i64}
// CHECK-SAME: tile = [16, 8, 1]
// CHECK: spmd.barrier
// CHECK-COUNT-6: spmd.vstore {{.*}} !spmd.ptr<shared>
// CHECK-NEXT: spmd.barrier
// CHECK: {{%.*}}:64 = scf.for
// CHECK-COUNT-4: spmd.vload {{.*}} !spmd.ptr<shared>
// CHECK-NOT: spmd.{{v?}}load
// CHECK: scf.yield
// REMARK: `shortest__plan1`, with 8 by 8 work-groups a block and operands staged in shared memory
// REMARK: `shortest__plan1` takes 0.{{[01]}}
extern "C" __global__ void shortest(float *o, const float *a, const float *b, int m, int n, int k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= m * n) return;
    float best = 9;
    for (int p = 0; p < k; p++) best = fminf(best, a[i / n * k + p] + b[p * n + i % n]);
    o[i] = best;
}

// None of these is staged.
// REMARK: in triangle]
// REMARK-NOT: operands staged
#define IDS int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;

// Rows would leave the loop at different times, and miss its barriers.
extern "C" __global__ void triangle(int *o, const int *a, const int *b, int n) {
    IDS int s = 0;
    for (int p = 0; p <= r; p++) s += a[r * n + p] * b[p * n + c];
    o[r * n + c] = s;
}

// The first column fails the guard, so nothing says that its operands may be loaded.
extern "C" __global__ void inner(int *o, const int *a, const int *b, int n) {
    IDS int s = 0;
    if (c < 1) return;
    for (int p = 0; p < n; p++) s += a[r * n + p] * b[p * n + c - 1];
    o[r * n + c] = s;
}

// An instance outside the guard would divide by whatever the tile holds.
extern "C" __global__ void quotients(int *o, const int *a, const int *b, int n) {
    IDS int s = 0;
    if (r >= n || c >= n) return;
    for (int p = 0; p < n; p++) s += a[r * n + p] / b[p * n + c];
    o[r * n + c] = s;
}
