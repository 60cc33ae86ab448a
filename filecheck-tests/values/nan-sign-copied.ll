; The sign of a NaN reaches a finite value through `copysign`, and is then negated.
; RUN: expect %s
; run: list:u32:0x40000000,0x7fc00000,0
; want: arg0 = [1073741824, 2143289344, 3221225472]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %p) {
  %p1 = getelementptr float, ptr addrspace(1) %p, i64 1
  %p2 = getelementptr float, ptr addrspace(1) %p, i64 2
  %x = load float, ptr addrspace(1) %p
  %y = load float, ptr addrspace(1) %p1
  %c = call float @llvm.copysign.f32(float %x, float %y)
  %n = fneg float %c
  store float %n, ptr addrspace(1) %p2
  ret void
}
