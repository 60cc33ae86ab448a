; A pair of halves takes one instruction.
; RUN: expect %s
; run: list:f16:1,2
; want: arg0 = [2, 6]
; compile: --chip=sm_90
; has: fma\.rn\.f16x2
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) align 4 %p) {
  %x = load <2 x half>, ptr addrspace(1) %p, align 4
  %y = call <2 x half> @llvm.fma.v2f16(<2 x half> %x, <2 x half> %x, <2 x half> %x)
  store <2 x half> %y, ptr addrspace(1) %p, align 4
  ret void
}
