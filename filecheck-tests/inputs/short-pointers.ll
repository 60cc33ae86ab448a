; 32-bit shared, constant and local pointers.
; RUN: expect %s
; run: zeros:i32:1
; want: arg0 = [7]
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-i64:64-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
@s = addrspace(3) global i32 undef
define ptx_kernel void @k(ptr addrspace(1) %p) {
  store volatile i32 7, ptr addrspace(3) @s
  %v = load volatile i32, ptr addrspace(3) @s
  store i32 %v, ptr addrspace(1) %p
  ret void
}
