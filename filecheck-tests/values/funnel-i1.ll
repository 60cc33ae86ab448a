; A funnel shift of i1, which is its first operand.
; RUN: expect %s
; run: --block=4 zeros:i32:4 list:i32:0,0,1,1
; want: arg0 = [0, 0, 1, 1]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i32, ptr %in, i32 %t
  %x = load i32, ptr %p
  %a = trunc i32 %x to i1
  %n = xor i1 %a, true
  %c = trunc i32 %t to i1
  %f = call i1 @llvm.fshl.i1(i1 %a, i1 %n, i1 %c)
  %r = zext i1 %f to i32
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %r, ptr %q
  ret void
}
