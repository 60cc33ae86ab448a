; What clang does not write, and other compilers do. Each kernel's first parameter takes its results.
; RUN: ptx %s > /dev/null
target triple = "nvptx64-nvidia-cuda"

; RUN: run %s --kernel=aggregates --grid=1 --block=1 zeros:i32:3 iota:i32:4 iota:i32:4 | FileCheck %s --check-prefix=AGGREGATES
; AGGREGATES: 1{{,? }}3{{,? }}2
define ptx_kernel void @aggregates(ptr %out, {i8, [3 x i32]} %struct, i128 %wide) {
  %first = extractvalue {i8, [3 x i32]} %struct, 1, 0
  %last = extractvalue {i8, [3 x i32]} %struct, 1, 2
  %upper = lshr i128 %wide, 64
  %third = trunc i128 %upper to i32
  %one = insertvalue [3 x i32] poison, i32 %first, 0
  %two = insertvalue [3 x i32] %one, i32 %last, 1
  %all = insertvalue [3 x i32] %two, i32 %third, 2
  store [3 x i32] %all, ptr %out
  ret void
}

; A vector of bits is packed in memory. The mask is the byte 5, and the buffer ends before the lane that it leaves out.
; RUN: run %s --kernel=masks --grid=1 --block=1 zeros:i8:5 iota:i8:8 | FileCheck %s --check-prefix=MASKS
; MASKS: 5{{,? }}9{{,? }}7{{,? }}9{{,? }}10
define ptx_kernel void @masks(ptr %out, ptr %in) {
  %five = getelementptr i8, ptr %in, i64 5
  %bits = load <8 x i1>, ptr %five
  %mask = shufflevector <8 x i1> %bits, <8 x i1> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %some = call <4 x i8> @llvm.masked.load(ptr align 1 %five, <4 x i1> %mask, <4 x i8> splat (i8 9))
  store <4 x i8> %some, ptr %out, align 1
  %rest = getelementptr i8, ptr %out, i64 4
  %others = xor <8 x i1> %bits, <i1 1, i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0>
  store <8 x i1> %others, ptr %rest
  ret void
}

; RUN: run %s --kernel=aliases --grid=1 --block=1 zeros:i8:4 | FileCheck %s --check-prefix=ALIASES
; ALIASES: 7{{,? }}7{{,? }}1{{,? }}2
@table = constant [2 x i8] [i8 1, i8 2]
@same_table = alias [2 x i8], ptr @table
@same_fill = alias void (ptr), ptr @fill

define void @fill(ptr %out) {
  call void @llvm.memset.inline(ptr %out, i8 7, i64 2, i1 false)
  ret void
}

define ptx_kernel void @aliases(ptr %out) {
  call void @same_fill(ptr %out)
  %rest = getelementptr i8, ptr %out, i64 2
  call void @llvm.memcpy.inline(ptr %rest, ptr @same_table, i64 2, i1 false)
  ret void
}
