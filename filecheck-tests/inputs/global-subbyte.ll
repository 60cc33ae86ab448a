; Constants of i1 and i4 vectors.
; RUN: expect %s
; run: --block=4 zeros:i32:4
; want: arg0 = [3, 100, -2, 7]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@bits = addrspace(1) global <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>
@nibbles = addrspace(1) global <4 x i4> <i4 3, i4 1, i4 -2, i4 7>
define ptx_kernel void @k(ptr %out) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %m = load <8 x i1>, ptr addrspace(1) @bits
  %b = extractelement <8 x i1> %m, i32 %t
  %v = load <4 x i4>, ptr addrspace(1) @nibbles
  %n = extractelement <4 x i4> %v, i32 %t
  %w = sext i4 %n to i32
  %r = select i1 %b, i32 %w, i32 100
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %r, ptr %q
  ret void
}
