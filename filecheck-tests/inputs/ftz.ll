; Each of these intrinsics is one instruction.
; RUN: expect %s
; run: list:f32:3
; want: arg0 = [36]
; compile: --chip=sm_90
; has: fma\.rn\.ftz\.f32
; lacks: selp
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) {
  %x = load float, ptr addrspace(1) %p
  %y = call float @llvm.nvvm.fma.rn.ftz.f(float %x, float %x, float %x)
  %z = call float @llvm.nvvm.mul.rn.ftz.f(float %y, float %x)
  store float %z, ptr addrspace(1) %p
  ret void
}
