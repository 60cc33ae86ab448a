; A later LLVM's `fma`, whose last operand is the rounding mode: toward zero, to nearest, up and down.
; RUN: expect %s
; run: zeros:u32:4 -1.0000001
; want: arg0 = [3212836865, 3212836866, 3212836865, 3212836866]
target triple = "nvptx64-nvidia-cuda"
declare float @llvm.nvvm.fma.f32(float, float, float, i32 immarg)
declare float @llvm.nvvm.fma.ftz.f32(float, float, float, i32 immarg)
define ptx_kernel void @k(ptr %out, float %x) {
  ; It is three quarters of the way from one float to the next.
  %zero = call float @llvm.nvvm.fma.f32(float %x, float 1.0, float 0xBE78000000000000, i32 0)
  %near = call float @llvm.nvvm.fma.ftz.f32(float %x, float 1.0, float 0xBE78000000000000, i32 1)
  %up = call float @llvm.nvvm.fma.f32(float %x, float 1.0, float 0xBE78000000000000, i32 2)
  %down = call float @llvm.nvvm.fma.f32(float %x, float 1.0, float 0xBE78000000000000, i32 3)
  %a = insertvalue [4 x float] poison, float %zero, 0
  %b = insertvalue [4 x float] %a, float %near, 1
  %c = insertvalue [4 x float] %b, float %up, 2
  %d = insertvalue [4 x float] %c, float %down, 3
  store [4 x float] %d, ptr %out
  ret void
}
