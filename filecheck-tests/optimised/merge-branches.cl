// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: run %s --kernel=chain --block=4 zeros:i32:4 list:i32:-2,0,3,9 | FileCheck %s --check-prefix=VALUES
// VALUES: [-1, 0, 9, 25]

// CHECK-LABEL: func.func @chain
// CHECK-COUNT-1: spmd.store
// CHECK-NOT: spmd.store
kernel void chain(global int *out, global const int *in) {
  int i = get_global_id(0), x = in[i];
  if (x < 0) out[i] = -1;
  else if (x < 5) out[i] = x * x;
  else out[i] = 25;
}
