; What LLVM defines must not become poison, and no flag may appear that the source lacks.
; RUN: run %s --grid=1 --block=1 zeros:i32:8 -2147483648 0 | FileCheck %s
; CHECK: -2147483648{{,? }}32{{,? }}1{{,? }}-2147483648{{,? }}255{{,? }}7{{,? }}1{{,? }}5
target triple = "nvptx64-nvidia-cuda"

define void @put(ptr %out, i64 %index, i32 %value) {
  %slot = getelementptr i32, ptr %out, i64 %index
  store i32 %value, ptr %slot
  ret void
}

define ptx_kernel void @defined(ptr %out, i32 %least, i32 %zero) {
  %size = call i32 @llvm.abs(i32 %least, i1 false)
  call void @put(ptr %out, i64 0, i32 %size)
  %zeros = call i32 @llvm.cttz(i32 %zero, i1 false)
  call void @put(ptr %out, i64 1, i32 %zeros)

  %wrapped = sub i32 %least, 1
  %rose = icmp sgt i32 %wrapped, %least
  %rose.word = zext i1 %rose to i32
  call void @put(ptr %out, i64 2, i32 %rose.word)

  %unshifted = call i32 @llvm.fshl(i32 %least, i32 -1, i32 %zero)
  call void @put(ptr %out, i64 3, i32 %unshifted)

  %some = or i32 undef, 255
  %byte = and i32 %some, 255
  call void @put(ptr %out, i64 4, i32 %byte)

  ; Poison stays in its arm of a select, and in its lane.
  %overflowed = sub nsw i32 %least, 1
  %is_zero = icmp eq i32 %zero, 0
  %chosen = select i1 %is_zero, i32 7, i32 %overflowed
  call void @put(ptr %out, i64 5, i32 %chosen)
  %half = insertelement <2 x i32> poison, i32 %zero, i32 %zero
  %sums = add <2 x i32> %half, splat (i32 1)
  %lane = extractelement <2 x i32> %sums, i32 %zero
  call void @put(ptr %out, i64 6, i32 %lane)

  ; A copy moves bytes, so one that was never written spoils no other.
  %from = alloca [2 x i32]
  %to = alloca [2 x i32]
  %written = getelementptr i8, ptr %from, i32 %zero
  store i8 5, ptr %written
  call void @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 8, i1 false)
  %read = getelementptr i8, ptr %to, i32 %zero
  %copied = load i8, ptr %read
  %copied.word = zext i8 %copied to i32
  call void @put(ptr %out, i64 7, i32 %copied.word)
  ret void
}
