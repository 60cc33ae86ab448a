; Each of CUDA's warp operations is one instruction with the source's mask, and kopt adds none.
; RUN: expect %s
; RUN: ptx %s --chip=sm_80 | grep -oE '(shfl|vote|match|redux|bar|activemask|trap)[a-z0-9.]*\s' | FileCheck %s --match-full-lines
; run: --chip=sm_80 --block=8 zeros:i32:8
; want: arg0 = [14, 14, 14, 14, 263, 263, 263, 263]
; CHECK: shfl.sync.idx.b32
; CHECK-NEXT: vote.sync.uni.pred
; CHECK-NEXT: match.all.sync.b32
; CHECK-NEXT: redux.sync.min.s32
; CHECK-NEXT: activemask.b32
; CHECK-NOT: {{.}}
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %start = and i32 %t, 4
  %mask = shl i32 15, %start
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %t, i32 0, i32 7199)
  %high = icmp ugt i32 %t, 5
  %same = call i1 @llvm.nvvm.vote.uni.sync(i32 %mask, i1 %high)
  %both = call { i32, i1 } @llvm.nvvm.match.all.sync.i32p(i32 %mask, i32 %first)
  %members = extractvalue { i32, i1 } %both, 0
  %least = call i32 @llvm.nvvm.redux.sync.min(i32 %t, i32 %mask)
  %together = call i32 @llvm.nvvm.activemask()
  %own = lshr i32 %together, %t
  %one = and i32 %own, 1
  %bonus = select i1 %same, i32 -2, i32 18
  %a = add i32 %members, %least
  %b = add i32 %a, %bonus
  %c = add i32 %b, %one
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %c, ptr %q
  ret void
}
