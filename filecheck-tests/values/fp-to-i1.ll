; Float to i1.
; RUN: expect %s
; run: --block=4 zeros:i32:4 list:f32:0.0,1.0,0.5,1.5
; want: arg0 = [0, 1, 0, 1]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr float, ptr %in, i32 %t
  %x = load float, ptr %p
  %b = fptoui float %x to i1
  %r = zext i1 %b to i32
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %r, ptr %q
  ret void
}
