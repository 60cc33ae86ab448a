; A variable whose address travels in a struct value, as the counters of Numba's iterators do, lives in a register.
; RUN: kopt %s --pipeline=import | FileCheck %s --implicit-check-not=spmd.alloca
; CHECK: spmd.store %{{.*}}, %c7_i32
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out) {
  %cell = alloca i32
  %iterator = insertvalue {i64, ptr} zeroinitializer, ptr %cell, 1
  %address = extractvalue {i64, ptr} %iterator, 1
  store i32 7, ptr %address
  %value = load i32, ptr %cell
  %offset = extractvalue {i64, ptr} %iterator, 0
  %place = getelementptr i32, ptr %out, i64 %offset
  store i32 %value, ptr %place
  ret void
}
