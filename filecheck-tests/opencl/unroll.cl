// RUN: kopt --pipeline=import %s | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

// PTX-LABEL: .entry kept_whole(
// PTX:       .pragma "nounroll"
// PTX:       st.global
// PTX-NOT:   st.global
// PTX-LABEL: .entry hints(
kernel void kept_whole(global float *out, int n) {
#pragma nounroll
  for (int i = 0; i < n; i++) out[i * n] = i;
}

// CHECK-LABEL: func.func @hints
kernel void hints(volatile global int *out, int n) {
  // CHECK: } attributes {spmd.unroll = 4 : i64}
#pragma unroll 4
  for (int i = 0; i < n; i++) out[i] = 1;
  // CHECK: } attributes {spmd.unroll = 1 : i64}
#pragma nounroll
  for (int i = 0; i < n; i++) out[i] = 2;
  // Only the outer loop has a hint.
  // CHECK: scf.while
  // CHECK: scf.while
  // CHECK: } do {
  // CHECK-NOT: spmd.unroll
  // CHECK: } do {
  // CHECK: } attributes {spmd.unroll = 0 : i64}
#pragma unroll
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < n; j++) out[j] = 3;
  // CHECK: } attributes {spmd.unroll = 2 : i64}
  __attribute__((opencl_unroll_hint(2))) do out[n] = 4; while (--n);
}
