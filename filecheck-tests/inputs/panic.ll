; A call that does not return and has no body, as Rust's bounds checks leave, is a trap.
; RUN: expect %s
; run: zeros:i32:4 2
; want: arg0 = [0, 0, 7, 0]
target triple = "nvptx64-nvidia-cuda"
declare void @out_of_range(i32) cold noreturn
define ptx_kernel void @k(ptr addrspace(1) %p, i32 %i) {
  %ok = icmp ult i32 %i, 4
  br i1 %ok, label %go, label %bad
bad:
  call void @out_of_range(i32 %i)
  unreachable
go:
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 7, ptr addrspace(1) %q
  ret void
}
