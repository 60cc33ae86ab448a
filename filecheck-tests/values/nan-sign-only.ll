; `fneg`, `fabs` and `copysign` change the sign bit alone, even of a NaN.
; RUN: expect %s
; run: list:u32:0x7fc0002c,0,0,0
; want: arg0 = [2143289388, 4290773036, 2143289388, 2143289388]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) {
  %x = load float, ptr addrspace(1) %p
  %n = fneg float %x
  %a = call float @llvm.fabs.f32(float %x)
  %c = call float @llvm.copysign.f32(float %x, float 1.0)
  %p1 = getelementptr float, ptr addrspace(1) %p, i64 1
  %p2 = getelementptr float, ptr addrspace(1) %p, i64 2
  %p3 = getelementptr float, ptr addrspace(1) %p, i64 3
  store float %n, ptr addrspace(1) %p1
  store float %a, ptr addrspace(1) %p2
  store float %c, ptr addrspace(1) %p3
  ret void
}
