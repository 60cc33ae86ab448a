; The calling convention names the target.
; RUN: expect %s
; run: zeros:i32:1
; want: arg0 = [7]
define ptx_kernel void @k(ptr addrspace(1) %p) {
  store i32 7, ptr addrspace(1) %p
  ret void
}
