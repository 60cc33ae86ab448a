// RUN: kopt --pipeline=spmd-opt --remarks %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not='its budget'
// RUN: kopt --pipeline=import --pass-pipeline='builtin.module(spmd-saturate{max-rounds=0})' --remarks %s \
// RUN:   -o /dev/null 2>&1 | FileCheck %s --check-prefix=ROUNDS
// ROUNDS: saturation of this block stopped at its budget{{.*}} raise `max-rounds`

kernel void long_rounds(global float *data) {
  // CHECK: :[[@LINE+1]]:{{.*}} not unrolled: 32 iterations would make {{[0-9]+}} instructions, over the budget of 1024; ask for it
  for (int i = 0; i < 32; i++) data[i] = sin(cos(exp(log(data[i]))));
}
