// f32 factors reach the tensor cores only under --tf32, and `kopt check` then allows for their lost bits.
// RUN: kopt %s --chip=sm_80 --fp=fast --plan=plan.json --remarks --stop-after=plan-search 2>&1 | FileCheck %s
// CHECK-NOT: its product on the tensor cores
// RUN: kopt %s --chip=sm_80 --fp=fast --remarks --pipeline=spmd-opt 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: on the tensor cores, with --tf32
// RUN: kopt check %s --chip=sm_80 --fp=fast --tf32 --grid=4,4 --block=16,16 zeros:f32:3840 random:f32:720 random:f32:768 60 64 12 \
// RUN:   2>&1 | FileCheck %s --check-prefix=TF32
// TF32: k__plan
// TF32: ok: no step changes a result
kernel void k(global float *c, global const float *a, global const float *b, int m, int n, int k) {
  int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float total = 0;
  for (int i = 0; i < k; i++) total += a[row * k + i] * b[i * n + col];
  c[row * n + col] = total;
}
