// A CUDA kernel that reads only its global id is regrouped, and coarsened through a remainder.
// RUN: expect %s
// RUN: kopt check %s --grid=2 --block=4 zeros:i32:8 iota:i32:4 4 8 | grep 'and of k__plan1$'
// RUN: kopt %s --plan=plan.json -o /dev/null && grep -q '"regroup": true' plan.json
// run: --grid=2 --block=4 zeros:i32:8 list:i32:10,20,30,40 4 8
// want: arg0 = [10, 21, 32, 43, 14, 25, 36, 47]
// run: --grid=2 --block=4 zeros:i32:8 list:i32:10,20,30,40 3 7
// want: arg0 = [10, 21, 32, 13, 24, 35, 16, 0]
// compile: --plan=%t/plan.json
// has: ld\.global\S*\.v4
extern "C" __global__ void k(int *out, const int *bias, int columns, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = i + bias[i % columns];
}
