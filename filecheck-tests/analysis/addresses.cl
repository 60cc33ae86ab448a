// RUN: kopt --pipeline=import --cse --spmd-print-addresses %s | FileCheck %s

// A signed index cannot wrap.
// CHECK-LABEL: func.func @signed_index
// CHECK: "arg0 + 16*[[I:t[0-9]+]] + 0, 0 mod 4"
// CHECK: "arg0 + 16*[[I]] + -4, 0 mod 4"
kernel void signed_index(global int *p, int i) {
  p[4 * i] = 0;
  p[4 * i - 1] = 0;
}

// An unsigned one can, but not through its low zero bits.
// CHECK-LABEL: func.func @unsigned_index
// CHECK: "arg0 + 1*[[I:t[0-9]+]] + 0, 0 mod 4"
// CHECK: "arg0 + 1*[[I]] + 3, 3 mod 4"
// CHECK-NOT: [[I]]
// CHECK: return
kernel void unsigned_index(global uchar4 *aligned, uint i) {
  global uchar *p = (global uchar *)aligned;
  p[4 * i] = 0;
  p[4 * i + 3] = 0;
  p[4 * i + 4] = 0;
}

// A local id is too small to wrap.
// CHECK-LABEL: func.func @small_range
// CHECK: "arg0 + 8*[[I:t[0-9]+]] + 0, 0 mod 8"
// CHECK: "arg0 + 8*[[I]] + 20, 4 mod 8"
kernel void small_range(local int *p) {
  uint i = get_local_id(0);
  p[2 * i] = 0;
  p[2 * i + 5] = 0;
}

// A counter keeps the zeros that its start and its step share.
// CHECK-LABEL: func.func @carried
// CHECK: 0 mod 8"
kernel void carried(local int *p, int n) {
  for (int i = 4; i < n; i += 6)
    p[i] = 0;
}
