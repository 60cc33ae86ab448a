; A store of a vector of odd-width integers.
; RUN: expect %s
; run: zeros:i64:4 5
; want: arg0 = [0, 10, 0, any]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, i64 %a) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = zext i64 %a to i65
  %v0 = insertelement <3 x i65> zeroinitializer, i65 %x, i32 1
  store <3 x i65> %v0, ptr %out, align 8
  ret void
}
