; libNVVM's own vote. Mode 3 is a ballot.
; RUN: expect %s
; run: --block=32 zeros:i32:1
; want: arg0 = [15]
target triple = "nvptx64-nvidia-cuda"
declare { i32, i1 } @llvm.nvvm.vote.sync(i32, i32, i1)
define ptx_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp ult i32 %t, 4
  %r = call { i32, i1 } @llvm.nvvm.vote.sync(i32 -1, i32 3, i1 %c)
  %v = extractvalue { i32, i1 } %r, 0
  store i32 %v, ptr addrspace(1) %p
  ret void
}
