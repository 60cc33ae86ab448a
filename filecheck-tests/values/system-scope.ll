; A release at system scope keeps that scope. Only the PTX shows it, since the simulator has no host.
; RUN: expect %s
; run: zeros:i32:1 zeros:i32:1
; want: arg0 = [42]
; want: arg1 = [1]
; compile: --chip=sm_90
; has: \.sys
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %data, ptr %ready) {
  store i32 42, ptr %data
  store atomic i32 1, ptr %ready release, align 4
  ret void
}
