; A switch whose cases are the extremes of 64 bits.
; RUN: expect %s
; run: --block=5 zeros:i32:5 list:i64:2,9223372036854775807,9223372036854775806,-9223372036854775808,3
; want: arg0 = [1, 1, 2, 2, 0]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i64, ptr %in, i32 %t
  %q = getelementptr i32, ptr %out, i32 %t
  %x = load i64, ptr %p
  switch i64 %x, label %end [i64 2, label %a i64 9223372036854775807, label %a
                             i64 9223372036854775806, label %b i64 -9223372036854775808, label %b]
a:
  store i32 1, ptr %q
  br label %end
b:
  %old = atomicrmw add ptr %q, i32 2 monotonic
  br label %end
end:
  ret void
}
