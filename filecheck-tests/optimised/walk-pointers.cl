// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: run %s --no-plan --kernel=column zeros:i32:1 iota:i32:12 -4 9 3 | FileCheck %s --check-prefix=UPWARDS
// UPWARDS: 15

// CHECK-LABEL: func.func @column
// CHECK: scf.for {{.*}}, %[[POINTER:.*]] = %{{.*}}) -> (i32, !spmd.ptr<global>)
// CHECK-NEXT: spmd.load %[[POINTER]]
// CHECK-NOT: arith.muli
// CHECK: spmd.ptradd %[[POINTER]]
kernel void column(global int *out, global const int *in, int pitch, int x, int n) {
  int sum = 0;
  for (int y = 0; y < n; y++) sum += in[y * pitch + x];
  *out = sum;
}
