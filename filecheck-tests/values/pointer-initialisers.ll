; Initial values that point into other variables, into their own and in a cycle.
; RUN: expect %s
; RUN: ON=host run %s zeros:i32:5 | grep -F '[30, 2, 1, 3, 20]'
; run: zeros:i32:5
; want: arg0 = [30, 2, 1, 3, 20]
; compile: --chip=sm_90
; has: \.visible \.const .* taps
; has: \.visible \.global .* unused
; lacks: \.cas\.
target triple = "nvptx64-nvidia-cuda"
@taps = addrspace(4) externally_initialized constant [3 x i32] [i32 10, i32 20, i32 30]
@unused = internal addrspace(1) global i32 1
@last = addrspace(1) global ptr addrspacecast (ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @taps, i64 2) to ptr)
@middle = internal addrspace(1) constant i64 add (i64 ptrtoint (ptr addrspacecast (ptr addrspace(4) @taps to ptr) to i64), i64 4)
@a = addrspace(1) global { ptr addrspace(1), i32 } { ptr addrspace(1) @b, i32 1 }
@b = addrspace(1) global { ptr addrspace(1), i32 } { ptr addrspace(1) @a, i32 2 }
@own = internal constant <{ ptr, i32 }> <{ ptr @own, i32 3 }>, align 8
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @unused to ptr)], section "llvm.metadata"

define void @put(ptr %out, i64 %index, ptr %source, i64 %offset) {
  %from = getelementptr i8, ptr %source, i64 %offset
  %value = load i32, ptr %from
  %to = getelementptr i32, ptr %out, i64 %index
  store i32 %value, ptr %to
  ret void
}

define ptx_kernel void @k(ptr %out) {
  %p = load ptr, ptr addrspace(1) @last
  call void @put(ptr %out, i64 0, ptr %p, i64 0)
  %second = load ptr, ptr addrspace(1) @a
  call void @put(ptr %out, i64 1, ptr %second, i64 8)
  %first = load ptr, ptr %second
  call void @put(ptr %out, i64 2, ptr %first, i64 8)
  %same = load volatile ptr, ptr @own
  call void @put(ptr %out, i64 3, ptr %same, i64 8)
  %number = load volatile i64, ptr addrspace(1) @middle
  %q = inttoptr i64 %number to ptr
  call void @put(ptr %out, i64 4, ptr %q, i64 0)
  ret void
}
