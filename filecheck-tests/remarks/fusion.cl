// RUN: kopt --pipeline=spmd-opt --remarks %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=fused

// CHECK-DAG: :[[@LINE+1]]:{{.*}} fused a product and a sum into one fma
kernel void allowed(global float *out, float a, float b) { *out = a * b + 1; }

kernel void written(global float *out, float a, float b) { *out = fma(a, b, 1); }

kernel void forbidden(global float *out, float a, float b) {
#pragma OPENCL FP_CONTRACT OFF
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} not fused: the product and the sum lack the `contract` flag; allow it with --fp=contract
  *out = a * b + 1;
}
