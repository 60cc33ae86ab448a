// RUN: kopt --pipeline=import %s | FileCheck %s
// RUN: ptx %s | grep trap
// RUN: exits 1 kopt --gpu-to-spmd %s | grep 'needs gpu-to-func'

gpu.module @kernels {
  // CHECK: scf.if %arg0
  // CHECK-NEXT: spmd.abort
  gpu.func @k(%wrong: i1) kernel {
    cf.cond_br %wrong, ^stop, ^done
  ^stop:
    ub.unreachable
  ^orphan:
    cf.br ^done
  ^done:
    gpu.return
  }
}
