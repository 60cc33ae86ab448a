; The overflow of products of 128 bits: -2^64 times 2^63 fits, and as unsigned numbers does not.
; RUN: expect %s
; run: list:i64:0,-1,-9223372036854775808,0 zeros:i8:2
; want: arg1 = [0, 1]
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %both = load <2 x i128>, ptr addrspace(1) %in, align 8
  %x = extractelement <2 x i128> %both, i32 0
  %y = extractelement <2 x i128> %both, i32 1
  %s = call {i128, i1} @llvm.smul.with.overflow.i128(i128 %x, i128 %y)
  %u = call {i128, i1} @llvm.umul.with.overflow.i128(i128 %x, i128 %y)
  %so = extractvalue {i128, i1} %s, 1
  %uo = extractvalue {i128, i1} %u, 1
  %first = insertelement <2 x i1> poison, i1 %so, i32 0
  %flags = insertelement <2 x i1> %first, i1 %uo, i32 1
  %bytes = zext <2 x i1> %flags to <2 x i8>
  store <2 x i8> %bytes, ptr addrspace(1) %out
  ret void
}
