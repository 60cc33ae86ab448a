; Predicated accesses in inline PTX, as Triton writes all of its own.
; RUN: expect %s
; run: list:i32:5,0 1
; want: arg0 = [5, 5]
; run: list:i32:5,0 0
; want: arg0 = [5, 0]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p, i32 %on) {
  %c = icmp ne i32 %on, 0
  %v = call i32 asm sideeffect "mov.u32 $0, 0; @$2 ld.global.b32 { $0 }, [ $1 + 0 ];", "=r,l,b"(ptr addrspace(1) %p, i1 %c)
  call void asm sideeffect "@$2 st.global.b32 [ $1 + 4 ], { $0 };", "r,l,b"(i32 %v, ptr addrspace(1) %p, i1 %c)
  ret void
}
