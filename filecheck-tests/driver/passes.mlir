// kopt's passes mix with upstream's, which work on its operations.
// RUN: kopt %s --pass-pipeline='builtin.module(inline,func.func(loop-invariant-code-motion,cse),spmd-saturate{max-rounds=2},canonicalize)' | FileCheck %s
// RUN: kopt %s --inline --loop-invariant-code-motion --cse --affine-loop-normalize --spmd-saturate=max-rounds=2 | FileCheck %s
//
// RUN: exits 2 kopt %s --pass-pipeline='builtin.module(spmd-saturat)' | grep "there is no pass 'spmd-saturat'"
// RUN: exits 2 kopt %s --pass-pipeline='func.func(cse)' | grep 'builtin.module(func.func(cse))'
// RUN: exits 2 kopt %s -cl-std=CL9 | grep 'unknown OpenCL option'
// RUN: exits 2 kopt %s --no-such-pass | grep 'unexpected argument'
// RUN: exits 2 kopt %s --pipeline=spmd-to-ptx --cse | grep 'leaves MLIR'
// RUN: exits 1 kopt %s --spmd-saturate=max-rounds=many | grep "'many' is no value"

func.func private @id() -> i32 {
  %id = spmd.thread_id x : i32
  return %id : i32
}

// Ids are hoisted and merged. Cross-lane operations are neither.
// CHECK-LABEL: func.func @kernel
// CHECK: spmd.thread_id x
// CHECK-NOT: spmd.thread_id
// CHECK: math.fma
// CHECK: scf.for
// CHECK-COUNT-2: spmd.reduce
func.func @kernel(%p: !spmd.ptr<global>, %n: i32, %x: f32) attributes {spmd.kernel} {
  %one = arith.constant 1 : i32
  scf.for %i = %one to %n step %one : i32 {
    %first = func.call @id() : () -> i32
    %second = func.call @id() : () -> i32
    %square = arith.mulf %x, %x fastmath<contract> : f32
    %y = arith.addf %square, %x fastmath<contract> : f32
    %a = spmd.reduce add %first : i32
    %b = spmd.reduce add %second : i32
    %sum = arith.addi %a, %b : i32
    spmd.store %p, %sum volatile : !spmd.ptr<global>, i32
    spmd.store %p, %y volatile : !spmd.ptr<global>, f32
  }
  return
}
