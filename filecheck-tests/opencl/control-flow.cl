// Any control flow becomes scf, and every call is inlined.
// RUN: kopt --pipeline=import %s | FileCheck %s --implicit-check-not=' cf.' --implicit-check-not=call --implicit-check-not=llvm.
// RUN: ptx %s | FileCheck %s --check-prefix=PTX --implicit-check-not=.func

typedef struct { int index; float value; } Found;

static Found find(global const float *in, int n) {
  for (int i = 0; i < n; i++)
    if (in[i] > 0)
      return (Found){i, in[i]};
  return (Found){-1, 0};
}

// CHECK-LABEL: func.func @exits
// CHECK: scf.while
// CHECK: scf.while
// PTX: .entry exits
kernel void exits(global float *out, global const float *in, int n) {
  for (int i = 0; i < n; i++) {
    if (in[i] < 0) continue;
    if (in[i] > 9) break;
    if (in[i] == 5) return;
    out[i] = find(in + i, n - i).value;
  }
  out[n] = 1;
}

// CHECK-LABEL: func.func @falls_through
// CHECK: scf.index_switch
kernel void falls_through(global int *out, int x) {
  switch (x) {
  case -1: out[0] = 1;
  case 7: out[1] = 2; break;
  case 9: return;
  default: out[2] = 3;
  }
  out[3] = 4;
}

// A loop with two entries.
// CHECK-LABEL: func.func @irreducible
// CHECK: scf.while
kernel void irreducible(global int *out, int x) {
  if (x & 1) goto second;
first:
  out[x--] = 1;
second:
  out[x--] = 2;
  if (x > 0) goto first;
}

// CHECK-LABEL: func.func @endless
// CHECK: scf.while
// CHECK: spmd.store {{.*}} volatile
kernel void endless(volatile global int *out) {
  for (;;) *out = 1;
}

// An unset variable is some value, not poison.
// CHECK-LABEL: func.func @unset
// CHECK-NOT: ub.poison
// CHECK: spmd.store
kernel void unset(global int *out) {
  int x;
  *out = x & 0;
}

// CHECK-LABEL: func.func @uses_kernel
// CHECK: spmd.store
kernel void uses_kernel(global int *out) { unset(out); }

// PTX: .entry empty()
kernel void empty() {}

// A long run of cases that fall through becomes a chain of tests, and not a switch at each case.
// CHECK-LABEL: func.func @long_fall
// CHECK-NOT: scf.index_switch
// CHECK-COUNT-7: spmd.store
// CHECK-NOT: spmd.store
kernel void long_fall(volatile global int *out, int x) {
  switch (x) {
  case 6: *out = 6;
  case -5: *out = 5;
  default: *out = 4;
  case 3: case 30: *out = 3;
  case 2: *out = 2;
  case 1: *out = 1;
  case 0: *out = 0;
  }
}

// LLVM makes this switch dense with a rotation.
// CHECK-LABEL: func.func @sparse_cases
// PTX: .entry sparse_cases
kernel void sparse_cases(volatile global int *out, int x) {
  switch (x) {
  case 0: out[0] = 1; break;
  case 16: out[1] = 1; break;
  case 32: out[2] = 1; break;
  case 48: out[3] = 1; break;
  }
}
