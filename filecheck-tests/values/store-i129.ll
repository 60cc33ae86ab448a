; The store of an integer that is one bit over whole words.
; RUN: expect %s
; on: sim
; run: list:u64:5,6,1 zeros:u64:3
; want: arg1 = [5, 6, 1]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %x = load i129, ptr addrspace(1) %p, align 1
  store i129 %x, ptr addrspace(1) %q, align 1
  ret void
}
