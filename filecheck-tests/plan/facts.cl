// RUN: kopt --pipeline=spmd-opt --plan=plan.json %s | FileCheck %s

// An entry is chosen only for what it requires.
// RUN: kopt run %s --kernel=add --grid=4 --block=256 zeros:f32:1028 zeros:f32:1028 5 1024 --dry-run \
// RUN:   | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: "add__plan1","grid":[1,1,1]
// RUN: kopt run %s --kernel=add --grid=4 --block=256 same:1+4 zeros:f32:1028 5 1024 --dry-run \
// RUN:   | FileCheck %s --check-prefix=MISALIGNED
// MISALIGNED: "add","grid":[4,1,1]

// Neither the buffers' overlap nor `addend` matters.
// CHECK-LABEL: func.func @add__plan1(
// CHECK-NOT: disjoint
// CHECK-NOT: parameter = 2
// CHECK: {kind = "multiple", of = 4 : i64, parameter = 3 : i64}
// CHECK-NOT: disjoint
// CHECK-NOT: @add__plan4
kernel void add(global float *out, global const float *in, int addend, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = in[i] + addend;
}

// CHECK-LABEL: func.func @columns__plan1(
// CHECK-SAME: {kind = "disjoint", parameters = [0, 1]}
// CHECK: scf.for
// CHECK: spmd.vload {{.*}} read_only
// CHECK-NOT: spmd.vstore
// CHECK: scf.yield
// CHECK: spmd.vstore
kernel void columns(global float *sums, global const float *in, int w, int h) {
  int x = get_global_id(0);
  for (int y = 0; y < h; y++) sums[x] += in[y * w + x];
}
