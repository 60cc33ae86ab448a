// Valid kernels of which LLVM by itself would make PTX that ptxas rejects.
// RUN: ptx --fp=fast --chip=sm_90 %s | FileCheck %s

// CHECK: .entry k(
// CHECK: setp.{{[a-z]+}}.bf16
spmd.global global @k_param_0 size 4 align 4
spmd.global constant @"größe" size 1 align 1 = "a"
func.func @k(%x: bf16, %y: bf16, %i: i64) attributes {spmd.kernel} {
  %less = arith.cmpf olt, %x, %y : bf16
  %table = spmd.address_of @"größe" : !spmd.ptr<constant>
  %element = spmd.ptradd %table, %i : !spmd.ptr<constant>
  %byte = spmd.load %element volatile : !spmd.ptr<constant> -> i8
  %out = spmd.address_of @k_param_0 : !spmd.ptr<global>
  scf.if %less {
    spmd.store %out, %byte : !spmd.ptr<global>, i8
  }
  return
}
