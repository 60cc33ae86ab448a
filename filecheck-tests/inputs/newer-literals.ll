; Float literals as LLVM 23 prints them, and so Triton and XLA.
; RUN: expect %s
; run: zeros:f32:3
; want: arg0 = [0.1, 1.5, -inf]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) {
  store <3 x float> <float 1.000000e-01, float f0x3FC00000, float -inf>, ptr addrspace(1) %p, align 4
  ret void
}
