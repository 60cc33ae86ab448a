; A shift into the sign bit, then widened.
; RUN: expect %s
; run: --block=2 zeros:i64:2 list:i32:0,-1
; want: arg0 = [0, -2147483648]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i32, ptr %in, i32 %t
  %x = load i32, ptr %p
  %s = shl nsw i32 %x, 31
  %r = sext i32 %s to i64
  %q = getelementptr i64, ptr %out, i32 %t
  store i64 %r, ptr %q
  ret void
}
