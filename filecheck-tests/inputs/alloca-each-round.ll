; A fixed-size local array made inside a loop.
; RUN: expect %s
; run: --block=2 zeros:i32:2 4
; want: arg0 = [6, 40]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, i32 %n) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %loop]
  %s = phi i32 [0, %entry], [%s1, %loop]
  %sp = call ptr @llvm.stacksave.p0()
  %a = alloca [2 x i32]
  store i32 %i, ptr %a
  %a1 = getelementptr i32, ptr %a, i32 1
  store i32 10, ptr %a1
  %e = getelementptr i32, ptr %a, i32 %t
  %v = load i32, ptr %e
  %s1 = add i32 %s, %v
  call void @llvm.stackrestore.p0(ptr %sp)
  %j = add i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %loop, label %done
done:
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %s1, ptr %q
  ret void
}
