; Saturating conversion to i128.
; RUN: expect %s
; run: --block=5 zeros:i64:10 list:f64:1e+30,-1e+39,nan,-3.7,1.7014118346046923e+38
; want: arg0 = [5076964154930102272, 54210108624, 0, -9223372036854775808, 0, 0, -3, -1, -1, 9223372036854775807]
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr %in) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr double, ptr %in, i32 %t
  %x = load double, ptr %p
  %r = call i128 @llvm.fptosi.sat.i128.f64(double %x)
  %q = getelementptr i128, ptr %out, i32 %t
  store i128 %r, ptr %q
  ret void
}
