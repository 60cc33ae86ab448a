; XLA starts every kernel with this.
; RUN: expect %s
; run: --chip=sm_90 zeros:i32:1
; want: arg0 = [7]
; compile: --chip=sm_90
; has: (?s)griddepcontrol\.wait.*st\.global
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) {
  call void @llvm.nvvm.griddepcontrol.wait()
  store i32 7, ptr addrspace(1) %p
  ret void
}
