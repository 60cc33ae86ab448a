// An f64 operation takes 2 issue slots on sm_90 and 64 on sm_120. There it outweighs the accesses, so wide ones are
// worth neither a second copy of the code nor a coarsened entry.
// RUN: kopt %s --pipeline=spmd-opt --plan=plan.json --chip=sm_90 -DT=double | FileCheck %s --check-prefix=WIDE
// RUN: kopt %s --pipeline=spmd-opt --plan=plan.json --chip=sm_120 -DT=double | FileCheck %s --check-prefix=NARROW
// RUN: kopt %s --pipeline=spmd-opt --plan=plan.json --chip=sm_120 -DT=float | FileCheck %s --check-prefix=WIDE

// WIDE-LABEL: func.func @pairs(
// WIDE: spmd.assume
// WIDE: spmd.vload
// NARROW-LABEL: func.func @pairs(
// NARROW-NOT: spmd.assume
kernel void pairs(global T *out, global const T *in) { *out = in[0] * in[0] + in[1] * in[1]; }

// WIDE-LABEL: func.func @cubic(
// WIDE: instances = [{{[248]}}, 1, 1]
// NARROW-LABEL: func.func @cubic(
// NARROW-NOT: instances = [{{[248]}}, 1, 1]
kernel void cubic(global T *data) {
  T x = data[get_global_id(0)];
  data[get_global_id(0)] = ((x + 2) * x + 3) * x + 4;
}
