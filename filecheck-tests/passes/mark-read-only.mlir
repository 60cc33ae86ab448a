// RUN: kopt %s --spmd-mark-read-only | FileCheck %s

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @marked(
// CHECK-NEXT: spmd.load %arg1 {{.*}}read_only
func.func @marked(%out: !ptr, %in: !ptr {spmd.noalias}) attributes {spmd.kernel} {
  %x = spmd.load %in : !ptr -> i32
  spmd.store %out, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_may_alias(
// CHECK-NOT: read_only
func.func @keep_may_alias(%out: !ptr, %in: !ptr) attributes {spmd.kernel} {
  %x = spmd.load %in : !ptr -> i32
  spmd.store %out, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_written(
// CHECK-NOT: read_only
func.func @keep_written(%data: !ptr {spmd.noalias}) attributes {spmd.kernel} {
  %x = spmd.load %data : !ptr -> i32
  %old = spmd.atomic add %data, %x : !ptr, i32
  return
}

// CHECK-LABEL: func.func @keep_maybe_written(
// CHECK-NOT: read_only
func.func @keep_maybe_written(%a: !ptr {spmd.noalias}, %b: !ptr {spmd.noalias}, %c: i1) attributes {spmd.kernel} {
  %x = spmd.load %a : !ptr -> i32
  %either = arith.select %c, %a, %b : !ptr
  spmd.store %either, %x : !ptr, i32
  return
}
