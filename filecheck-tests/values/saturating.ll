; Shifts that saturate, and saturating conversions to one bit.
; RUN: expect %s
; run: zeros:i32:5 -3 30 -2.5
; want: arg0 = [-2147483648, -1, -6, -1, 0]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p, i32 %a, i32 %n, float %x) {
  %signed = call i32 @llvm.sshl.sat.i32(i32 %a, i32 %n)
  %unsigned = call i32 @llvm.ushl.sat.i32(i32 %a, i32 %n)
  %fits = call i32 @llvm.sshl.sat.i32(i32 %a, i32 1)
  %bit = call i1 @llvm.fptosi.sat.i1.f32(float %x)
  %ubit = call i1 @llvm.fptoui.sat.i1.f32(float %x)
  %wide = sext i1 %bit to i32
  %uwide = zext i1 %ubit to i32
  %v0 = insertvalue [5 x i32] poison, i32 %signed, 0
  %v1 = insertvalue [5 x i32] %v0, i32 %unsigned, 1
  %v2 = insertvalue [5 x i32] %v1, i32 %fits, 2
  %v3 = insertvalue [5 x i32] %v2, i32 %wide, 3
  %v4 = insertvalue [5 x i32] %v3, i32 %uwide, 4
  store [5 x i32] %v4, ptr addrspace(1) %p
  ret void
}
