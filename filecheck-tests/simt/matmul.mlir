// A gang's matrix product at each stage, on chips with all of the instructions, with some and with none.
// RUN: kopt %s --chip=sm_80 --spmd-expand | FileCheck %s --check-prefix=CORE
// RUN: kopt %s --chip=sm_80 --pipeline=spmd-to-simt | FileCheck %s --check-prefix=SIMT
// RUN: kopt %s --chip=sm_80 --pipeline=spmd-to-nvvm | FileCheck %s --check-prefix=NVVM
// RUN: ptx %s --chip=sm_80 | FileCheck %s --check-prefix=AMPERE
// RUN: ptx %s --chip=sm_75 | FileCheck %s --check-prefix=TURING --implicit-check-not=cp.async
// RUN: ptx %s --chip=sm_70 | FileCheck %s --check-prefix=VOLTA --implicit-check-not=mma --implicit-check-not=ldmatrix
// RUN: kopt check %s --chip=sm_80 --block=32 random:f16:256 zeros:f32:128 16
// RUN: kopt check %s --chip=sm_70 --block=32 random:f16:256 zeros:f32:128 6

// CORE: spmd.copy_async
// CORE: %[[A:.*]]:4 = spmd.ldmatrix %{{[0-9]+}} :
// CORE: %[[B:.*]]:2 = spmd.ldmatrix %{{.*}} transposed :
// CORE: spmd.mma f16 [
// CORE-COUNT-4: spmd.store

// SIMT: simt.copy_async %{{.*}} size 16
// SIMT-NEXT: simt.commit_copies
// SIMT-NEXT: simt.wait_copies pending 0
// SIMT: %[[A:.*]]:4 = simt.ldmatrix
// SIMT: %[[B:.*]]:2 = simt.ldmatrix %{{.*}} transposed
// SIMT: simt.mma f16 [%[[A]]#0, %[[A]]#1, %[[A]]#2, %[[A]]#3] [%[[B]]#0, %[[B]]#1]

// NVVM: "llvm.nvvm.cp.async.cg.shared.global.16.s"
// NVVM: "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.trans.b16"
// NVVM: "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"

// AMPERE: cp.async.cg.shared.global
// AMPERE: cp.async.commit_group
// AMPERE: cp.async.wait_group 0
// AMPERE: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// AMPERE: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
// AMPERE: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// AMPERE-COUNT-2: st.global.v2

// TURING-COUNT-2: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32

// VOLTA-COUNT-64: fma.rn.f32

// RUN: exits 1 kopt run %s --chip=sm_80 --on=interp --block=31 random:f16:256 zeros:f32:128 16 | FileCheck %s --check-prefix=SHORT
// SHORT: error: 'spmd.matrix_load' needs all 32 lanes, but lane 31 is not active

spmd.global shared @tile size 512 align 16

func.func @k(%in: !spmd.ptr<global>, %out: !spmd.ptr<global>, %available: i32) attributes {spmd.kernel} {
  %tile = spmd.address_of @tile : !spmd.ptr<shared>
  %lane = spmd.thread_id x : i64
  %size = arith.constant 16 : i64
  %offset = arith.muli %lane, %size : i64
  %to = spmd.ptradd %tile, %offset : !spmd.ptr<shared>
  %from = spmd.ptradd %in, %offset : !spmd.ptr<global>
  spmd.copy_async %to, %from, %available size 16 : !spmd.ptr<shared>, !spmd.ptr<global>
  spmd.commit_copies
  spmd.wait_copies pending 0
  spmd.barrier gang

  %sixteen = arith.constant 16 : i32
  %eight = arith.constant 8 : i32
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %a = spmd.matrix_load left %tile, %sixteen align 16 : !spmd.ptr<shared> -> vector<8xf16>
  %b = spmd.matrix_load right %tile, %sixteen align 16 : !spmd.ptr<shared> -> vector<4xf16>
  %d = spmd.matmul f16 %a, %b, %zeros : vector<8xf16>, vector<4xf16>, vector<4xf32>
  spmd.matrix_store sum %out, %eight, %d align 8 : !spmd.ptr<global>, vector<4xf32>
  return
}
