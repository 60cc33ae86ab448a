; An atomic float add of subnormals.
; RUN: expect %s
; run: --block=4 zeros:f32:1 1e-40
; want: arg0 = [3.999978440445904e-40]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %out, float %x) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %o = atomicrmw fadd ptr addrspace(1) %out, float %x monotonic
  ret void
}
