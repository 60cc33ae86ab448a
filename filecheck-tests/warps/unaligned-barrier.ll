; The non-aligned barrier 0 in both arms of a branch.
; RUN: expect %s
; run: --block=64 zeros:i32:64
; want: arg0 = [126, -1, 122, -1, 118, -1, 114, -1, 110, -1, 106, -1, 102, -1, 98, -1, 94, -1, 90, -1, 86, -1, 82, -1, 78, -1, 74, -1, 70, -1, 66, -1, 62, -1, 58, -1, 54, -1, 50, -1, 46, -1, 42, -1, 38, -1, 34, -1, 30, -1, 26, -1, 22, -1, 18, -1, 14, -1, 10, -1, 6, -1, 2, -1]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef
define ptx_kernel void @k(ptr %out) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i32, ptr addrspace(3) @s, i32 %t
  %u = sub i32 63, %t
  %p2 = getelementptr i32, ptr addrspace(3) @s, i32 %u
  %q = getelementptr i32, ptr %out, i32 %t
  %c = trunc i32 %t to i1
  br i1 %c, label %odd, label %even
odd:
  store i32 %t, ptr addrspace(3) %p
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %a = load i32, ptr addrspace(3) %p2
  store i32 %a, ptr %q
  br label %end
even:
  store i32 -1, ptr addrspace(3) %p
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %b = load i32, ptr addrspace(3) %p2
  %b2 = mul i32 %b, 2
  store i32 %b2, ptr %q
  br label %end
end:
  ret void
}
