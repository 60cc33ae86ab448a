; CUDA's atomicAdd flushes, and orders nothing. Its other forms keep their scope and order.
; RUN: ptx --chip=sm_90 %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: .entry plain(
; CHECK-NOT: {{membar|\.cas\.|\.sys}}
; CHECK: atom.global.add.f32
; CHECK-NOT: {{membar|\.cas\.|\.sys}}
define ptx_kernel void @plain(ptr %p, float %x) {
  %old = atomicrmw fadd ptr %p, float %x seq_cst
  ret void
}

; CHECK-LABEL: .entry system(
; CHECK: atom.sys.global.add.f32
; CHECK: membar.sys
; CHECK: atom.sys.global.max.s64
; CHECK: membar.sys
define ptx_kernel void @system(ptr %p, float %x, i64 %n) {
  %old = call float @llvm.nvvm.atomic.add.gen.f.sys.f32.p0(ptr %p, float %x)
  %most = atomicrmw max ptr %p, i64 %n release
  call void @llvm.nvvm.membar.sys()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
