; A loop of 16 iterations, whose counter is in an iterator object. It is unrolled, with wide loads.
; RUN: expect %s
; run: zeros:f32:1 iota:f32:16
; want: arg0 = [120]
; compile: --chip=sm_90
; has: ld\.global\.v4
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %y, ptr %x) {
entry:
  %count = alloca i64
  store i64 0, ptr %count
  br label %head
head:
  %s = phi float [ 0.0, %entry ], [ %sum, %latch ]
  %c = phi ptr [ %count, %entry ], [ %again, %latch ]
  %i = load i64, ptr %c
  %more = icmp slt i64 %i, 16
  br i1 %more, label %body, label %end
body:
  %next = add nsw i64 %i, 1
  store i64 %next, ptr %c
  %q = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %q
  %sum = fadd float %s, %v
  br label %latch
latch:
  %again = phi ptr [ %c, %body ]
  br label %head
end:
  store float %s, ptr %y
  ret void
}
