; Atomics on part of a word, at an address that is known to start one. Every thread but the first must try again.
; RUN: expect %s
; run: --block=8 zeros:i16:2 list:i8:9,9,9,9 zeros:i16:2 zeros:i16:1 list:i16:2,7,1,8,2,8,1,3
; want: arg0 = [8, 0]
; want: arg1 = [1, 9, 9, 9]
; That is 32 as a bfloat.
; want: arg2 = [16896, 0]
; want: arg3 = [8]
target triple = "nvptx64-nvidia-cuda"
@cell = internal addrspace(3) global [2 x i16] undef, align 4
define ptx_kernel void @k(ptr addrspace(1) align 16 %most, ptr align 16 %least, ptr addrspace(1) align 16 %sum,
                          ptr addrspace(1) %shared, ptr addrspace(1) %in) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i16, ptr addrspace(1) %in, i32 %t
  %x = load i16, ptr addrspace(1) %p
  %byte = trunc i16 %x to i8
  %real = uitofp i16 %x to bfloat
  ; It is 0, but might differ between lanes, so their updates are not combined.
  %word = lshr i32 %t, 3
  %most.at = getelementptr i32, ptr addrspace(1) %most, i32 %word
  %least.at = getelementptr i32, ptr %least, i32 %word
  %sum.at = getelementptr i32, ptr addrspace(1) %sum, i32 %word
  %cell.at = getelementptr i32, ptr addrspace(3) @cell, i32 %word
  atomicrmw max ptr addrspace(1) %most.at, i16 %x syncscope("device") monotonic, align 2
  atomicrmw umin ptr %least.at, i8 %byte syncscope("device") monotonic, align 1
  atomicrmw fadd ptr addrspace(1) %sum.at, bfloat %real syncscope("device") monotonic, align 2
  %is_first = icmp eq i32 %t, 0
  br i1 %is_first, label %clear, label %update
clear:
  store i32 0, ptr addrspace(3) @cell
  br label %update
update:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  atomicrmw umax ptr addrspace(3) %cell.at, i16 %x syncscope("block") monotonic, align 2
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br i1 %is_first, label %copy, label %end
copy:
  %result = load i16, ptr addrspace(3) @cell
  store i16 %result, ptr addrspace(1) %shared
  br label %end
end:
  ret void
}
