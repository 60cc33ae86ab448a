; A call that never returns, to a function with no body, is a trap.
; RUN: exits 1 kopt run %s --on=sim 1 | FileCheck %s
; RUN: kopt run %s --on=sim 0
; CHECK: 'give_up' was called
target triple = "nvptx64-nvidia-cuda"
declare void @give_up() noreturn
define ptx_kernel void @k(i32 %x) {
  %is_bad = icmp ne i32 %x, 0
  br i1 %is_bad, label %bad, label %good
bad:
  call void @give_up()
  unreachable
good:
  ret void
}
