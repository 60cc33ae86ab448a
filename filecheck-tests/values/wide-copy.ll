; A load of 128 bytes and its store, which overlap.
; RUN: expect %s
; on: sim
; run: iota:i64:17
; want: arg0 = [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %p) {
  %all = load i1024, ptr %p, align 8
  %q = getelementptr i64, ptr %p, i64 1
  store i1024 %all, ptr %q, align 8
  ret void
}
