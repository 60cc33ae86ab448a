// RUN: kopt --pipeline=spmd-opt --plan=plan.json %s | FileCheck %s

// Ragged ends, edges and branches on the data give what the interpreter gives for the plain kernel. The entries are
// named, since a GPU would not choose one for so small a launch.
// RUN: launch='--kernel=scale --grid=2 --block=32 zeros:i32:60 iota:i32:60 60'; ON=interp run %s $launch > want; \
// RUN:   ON="sim $GPU" run %s $launch --entry=scale__plan1 | diff want -
// RUN: launch='--kernel=scale --grid=2 --block=32 zeros:i32:61 iota:i32:61 61'; ON=interp run %s $launch > want; \
// RUN:   ON="sim $GPU" run %s $launch --entry=scale__plan2 | diff want -
// RUN: launch='--kernel=edges --block=32,2 zeros:i32:2x28 iota:i32:2x28 28 2'; ON=interp run %s $launch > want; \
// RUN:   ON="sim $GPU" run %s $launch --entry=edges__plan1 | diff want -

// CHECK-LABEL: func.func @scale(
// CHECK-NOT: spmd.vload
// CHECK-LABEL: func.func @scale__plan1(
// CHECK-SAME: instances = [4, 1, 1]
// CHECK-NOT: spmd.load
// CHECK: spmd.vload %{{.*}} align 16
// CHECK: spmd.vstore %{{.*}} align 16
// CHECK-NOT: spmd.store
// Where 4 does not divide n, the last thread runs its instances one at a time.
// CHECK-LABEL: func.func @scale__plan2(
// CHECK: spmd.vstore
// CHECK: } else {
// CHECK: scf.for
// CHECK: spmd.store
kernel void scale(global int *out, global const int *in, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  if (in[i] % 3) out[i] = 5 * in[i];
  else out[i] = -1;
}

// Of the sixteen neighbours of two rows of four instances, four are not loaded yet.
// CHECK-LABEL: func.func @edges__plan1(
// CHECK-COUNT-2: spmd.vload
// CHECK-NOT: spmd.vload
// CHECK-COUNT-4: spmd.load
// CHECK-NOT: spmd.load
// CHECK: spmd.vstore
kernel void edges(global int *out, global const int *in, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
  if (x < w && y < h) out[i] = 100 * in[i] + (x > 0 ? in[i - 1] : -7) * (x < w - 1 ? in[i + 1] : 9);
}
