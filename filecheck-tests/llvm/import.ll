; RUN: kopt --pipeline=import %s | FileCheck %s
; RUN: llvm-as %s -o import.bc && kopt --pipeline=import import.bc | FileCheck %s
; RUN: ptx %s | FileCheck %s --check-prefix=PTX

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: func.func @flags
; CHECK: arith.addf {{.*}} fastmath<reassoc,nsz> : f32
; CHECK: arith.mulf {{.*}} fastmath<nnan,contract,afn> : f32
; CHECK: arith.subf %{{[0-9]+}}, %arg1 : f32
; CHECK: arith.addi {{.*}} overflow<nsw> : i32
; CHECK: arith.muli {{.*}} overflow<nuw> : i32
define ptx_kernel void @flags(ptr addrspace(1) %out, float %x, i32 %i) {
  %a = fadd reassoc nsz float %x, %x
  %b = fmul nnan contract afn float %a, %x
  %c = fsub float %b, %x
  %j = add nsw i32 %i, 1
  %k = mul nuw i32 %j, %i
  %p = getelementptr float, ptr addrspace(1) %out, i32 %k
  store float %c, ptr addrspace(1) %p
  ret void
}

; A struct value becomes its fields.
; CHECK-LABEL: func.func @aggregate
; CHECK: spmd.load {{.*}} -> i8
; CHECK: spmd.store %arg0, %{{.*}} : !spmd.ptr<global>, i8
; CHECK: [[SECOND:%.*]] = spmd.ptradd %arg0, %c8_i64
; CHECK: spmd.store [[SECOND]], %arg1 : !spmd.ptr<global>, f64
define ptx_kernel void @aggregate(ptr addrspace(1) %p, double %x) {
  %old = load {i8, double}, ptr addrspace(1) %p
  %new = insertvalue {i8, double} %old, double %x, 1
  store {i8, double} %new, ptr addrspace(1) %p
  ret void
}

; An overlapping move runs in the direction that is safe.
; CHECK-LABEL: func.func @move
; CHECK: scf.for
; CHECK: arith.cmpi ult
; CHECK: arith.select
define ptx_kernel void @move(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n) {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i1 false)
  ret void
}

; 0x12:0x34 shifted left by 12 mod 8 has 0x23 on top, and shifted right by 0 has 0x34 below.
; PTX-LABEL: .entry funnels
; PTX: ], 35;
; PTX: ], 52;
; PTX: ], -1;
; PTX: ], 1;
define ptx_kernel void @funnels(ptr addrspace(1) %out) {
  %left = call i8 @llvm.fshl.i8(i8 18, i8 52, i8 12)
  store volatile i8 %left, ptr addrspace(1) %out
  %right = call i8 @llvm.fshr.i8(i8 18, i8 52, i8 8)
  store volatile i8 %right, ptr addrspace(1) %out
  %signed = call i32 @llvm.scmp.i32.i8(i8 -1, i8 1)
  store volatile i32 %signed, ptr addrspace(1) %out
  %unsigned = call i32 @llvm.ucmp.i32.i8(i8 -1, i8 1)
  store volatile i32 %unsigned, ptr addrspace(1) %out
  ret void
}
