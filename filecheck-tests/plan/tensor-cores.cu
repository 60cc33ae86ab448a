// A plain product of halves reaches the tensor cores, once its sum may be regrouped.
// RUN: ptx %s --chip=sm_90 --fp=fast --plan=plan.json > ours.ptx
// RUN: FileCheck %s < ours.ptx
// CHECK-LABEL: .entry matmul__plan1(
// CHECK: .reqntid 32, 4, 1
// CHECK: cp.async.wait_group 1
// CHECK-NEXT: bar.sync
// CHECK-COUNT-8: ldmatrix
// CHECK-COUNT-8: cp.async.cg
// CHECK-COUNT-64: mma.sync.aligned.m16n8k16
// CHECK: cp.async.wait_group 0
// CHECK: st.global.v4
// CHECK-LABEL: .entry matmul__plan2(

// At 256 cubed it executes under 0.02 of nvcc's instructions. Each of nvcc's warps does the same, so one stands for all.
// RUN: nvcc -ptx -O3 -arch=sm_90 %s -o theirs.ptx
// RUN: kopt run theirs.ptx --on=sim --block=32 --stats=theirs.json zeros:f16:65536 random:f16:65536 random:f16:65536 256 256 256
// RUN: kopt run ours.ptx --on=sim --kernel=matmul__plan1 --grid=2,2 --block=32,4 --stats=ours.json \
// RUN:   zeros:f16:65536 random:f16:65536 random:f16:65536 256 256 256
// RUN: python3 -c 'import json; a, b = (json.load(open(f"{it}.json"))["warp_instructions"] for it in ("ours", "theirs")); \
// RUN:   assert a <= 0.02 * 2048 * b, (a, b)'

// RUN: kopt %s --remarks --pipeline=spmd-opt --chip=sm_70 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
#include <cuda_fp16.h>

extern "C" __global__ void matmul(__half *c, const __half *a, const __half *b, int m, int n, int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float total = 0.0f;
  // REMARK: :[[@LINE+1]]:{{.*}} on the tensor cores, with the `reassoc` flag (--fp=fast), {{.*}}, and --chip=sm_75 or later
  for (int i = 0; i < k; i++) total += __half2float(a[row * k + i]) * __half2float(b[i * n + col]);
  c[row * n + col] = __float2half(total);
}
