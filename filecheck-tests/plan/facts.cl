// RUN: kopt --pipeline=spmd-opt --plan=plan.json %s | FileCheck %s

// An entry is chosen only for what it requires, in a launch that fills the GPU.
// RUN: kopt run %s --kernel=add --multiprocessors=132 --dry-run --grid=2048 --block=256 \
// RUN:   zeros:f32:524292 zeros:f32:524292 5 524288 | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: "add__plan1","grid":[512,1,1]
// RUN: kopt run %s --kernel=add --multiprocessors=132 --dry-run --grid=2048 --block=256 \
// RUN:   same:1+4 zeros:f32:524292 5 524288 | FileCheck %s --check-prefix=MISALIGNED
// MISALIGNED: "add","grid":[2048,1,1]

// Each entry gives what the interpreter gives for the plain kernel.
// RUN: launch='--kernel=add --grid=2 --block=32 zeros:f32:60 iota:f32:60 5 60'; ON=interp run %s $launch > want; \
// RUN:   for n in 1 2; do ON="sim $GPU" run %s $launch --entry=add__plan$n | diff want -; done
// RUN: launch='--kernel=columns --block=128 iota:f32:128 iota:f32:70x128 128 70'; ON=interp run %s $launch > want; \
// RUN:   for n in 1 2; do ON="sim $GPU" run %s $launch --entry=columns__plan$n | diff want -; done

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
