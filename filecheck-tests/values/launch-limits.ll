; A kernel's limits on registers and blocks reach the PTX.
; RUN: expect %s
; compile: --chip=sm_90
; has: \.maxnreg 32
; has: \.minnctapersm 2
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) #0 {
  store i32 7, ptr addrspace(1) %p
  ret void
}
attributes #0 = { "nvvm.maxntid"="1024" "nvvm.minctasm"="2" "nvvm.maxnreg"="32" }
