; Narrowing with a rounding mode.
; RUN: expect %s
; run: --block=2 zeros:f16:2 list:f32:2049.0,-2049.0
; want: arg0 = [2050, -2048]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr float, ptr %in, i32 %t
  %x = load float, ptr %p
  %r = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.upward")
  %q = getelementptr half, ptr %out, i32 %t
  store half %r, ptr %q
  ret void
}
