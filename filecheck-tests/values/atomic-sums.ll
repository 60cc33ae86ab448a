; An atomic f32 sum keeps subnormals, in the term, in memory and in the result, at any scope.
; RUN: expect %s
; run: --block=4 list:f32:1e-40,1e-40,1.2e-38,1,0 list:f32:0,1e-40,1.1e-38,1e-40,0.5
; want: arg0 = [1e-40, -2.999988e-40, -3.2e-38, 1, -2]
; compile: --chip=sm_90 --fp=fast
; lacks: \.cas\.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %sums, ptr %terms) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %sums, i32 %i
  %q = getelementptr float, ptr %terms, i32 %i
  %x = load float, ptr %q
  %minus = fneg float %x
  %old = atomicrmw fadd ptr %p, float %minus syncscope("device") monotonic
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %end
end:
  ret void
}
