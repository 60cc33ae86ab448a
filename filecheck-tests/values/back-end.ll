; Forms that LLVM 22's NVPTX back end miscompiles or crashes on. dialects/llvm/cpp/codegen.cpp keeps them from it.
; RUN: expect %s
target triple = "nvptx64-nvidia-cuda"

; run: --kernel=shifts --block=3 zeros:i64:3 list:i64:4,4294967300,64
; want: arg0 = [1152921504606846975, 0, 0]
define ptx_kernel void @shifts(ptr %out, ptr %in) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %p = getelementptr i64, ptr %in, i32 %t
  %count = load i64, ptr %p
  %shifted = lshr i64 -1, %count
  %beyond = icmp ugt i64 %count, 63
  %r = select i1 %beyond, i64 0, i64 %shifted
  %q = getelementptr i64, ptr %out, i32 %t
  store i64 %r, ptr %q
  ret void
}

; run: --kernel=narrow zeros:i32:2 -1 -1.5
; want: arg0 = [-32768, -1]
define ptx_kernel void @narrow(ptr %out, i16 %x, double %real) {
  %s = shl nsw i16 %x, 15
  %wide = sext i16 %s to i32
  store i32 %wide, ptr %out
  %bit = fptosi double %real to i1
  %word = sext i1 %bit to i32
  %q = getelementptr i32, ptr %out, i64 1
  store i32 %word, ptr %q
  ret void
}

; run: --kernel=wrapping_index zeros:i32:2 iota:i32:1024 127
; want: arg0 = [386, 130]
define ptx_kernel void @wrapping_index(ptr %out, ptr %in, i32 %x) {
  %low = and i32 %x, 65535
  %sum = add nsw i32 %low, 3
  %byte = trunc i32 %sum to i8
  %middle = getelementptr i32, ptr %in, i64 512
  %p = getelementptr i32, ptr %middle, i8 %byte
  %value = load i32, ptr %p
  store i32 %value, ptr %out
  %q = getelementptr i32, ptr %out, i64 1
  store i8 %byte, ptr %q
  ret void
}

; run: --kernel=by_value zeros:i32:2 list:i32:5,6 1
; want: arg0 = [6, 1]
define ptx_kernel void @by_value(ptr %out, ptr byval([2 x i32]) align 4 %own, i32 %i) {
  %p = getelementptr i32, ptr %own, i32 %i
  %value = load i32, ptr %p
  store i32 %value, ptr %out
  %j = load i32, ptr %own
  %other = getelementptr i8, ptr %own, i32 %j
  %is_below = icmp ult ptr %p, %other
  %word = zext i1 %is_below to i32
  %q = getelementptr i32, ptr %out, i64 1
  store i32 %word, ptr %q
  ret void
}

; run: --kernel=private_atomics --block=2 list:i32:0,0,40 1
; want: arg0 = [12, 3, 49]
define ptx_kernel void @private_atomics(ptr %out, i32 %i) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = alloca [2 x i32]
  %p = getelementptr i32, ptr %own, i32 %i
  store i32 1, ptr %p
  %swapped = cmpxchg ptr %p, i32 1, i32 3 monotonic monotonic
  %shared = getelementptr i32, ptr %out, i64 2
  %is_first = icmp eq i32 %t, 0
  %either = select i1 %is_first, ptr %p, ptr %shared
  %old = atomicrmw add ptr %either, i32 9 monotonic
  %value = load i32, ptr %p
  %q = getelementptr i32, ptr %out, i32 %t
  store i32 %value, ptr %q
  ret void
}
