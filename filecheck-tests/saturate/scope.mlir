// RUN: kopt --spmd-saturate %s | FileCheck %s

// A product outside a branch fuses with a sum inside it.
// CHECK-LABEL: func.func @outer_product
// CHECK-NOT: arith.mulf
// CHECK: scf.if
// CHECK-NEXT: math.fma %arg0, %arg1, %arg2
func.func @outer_product(%a: f32, %b: f32, %c: f32, %wanted: i1) -> f32 {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %r = scf.if %wanted -> f32 {
    %sum = arith.addf %p, %c fastmath<contract> : f32
    scf.yield %sum : f32
  } else {
    scf.yield %c : f32
  }
  return %r : f32
}

// CHECK-LABEL: func.func @keep_half_flagged
// CHECK-NOT: math.fma
func.func @keep_half_flagged(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %loose = arith.mulf %a, %b fastmath<contract> : f32
  %strict_sum = arith.addf %loose, %c : f32
  %strict = arith.mulf %a, %c : f32
  %loose_sum = arith.addf %strict, %b fastmath<contract> : f32
  return %strict_sum, %loose_sum : f32, f32
}

// A division that may fault is not moved above the abort that guards it.
// CHECK-LABEL: func.func @keep_division_in_place
// CHECK: spmd.abort
// CHECK: arith.divsi
func.func @keep_division_in_place(%x: i32, %y: i32, %is_zero: i1) -> i32 {
  scf.if %is_zero {
    spmd.abort
  }
  %q = arith.divsi %x, %y : i32
  return %q : i32
}

// CHECK-LABEL: func.func @reload
// CHECK: [[FIRST:%.*]] = spmd.load
// CHECK-NEXT: spmd.store
// CHECK-NEXT: [[THIRD:%.*]] = spmd.load
// CHECK-NEXT: return [[FIRST]], [[FIRST]], [[THIRD]]
func.func @reload(%p: !spmd.ptr<global>, %q: !spmd.ptr<global>, %x: i32) -> (i32, i32, i32) {
  %first = spmd.load %p : !spmd.ptr<global> -> i32
  %second = spmd.load %p : !spmd.ptr<global> -> i32
  spmd.store %q, %x : !spmd.ptr<global>, i32
  %third = spmd.load %p : !spmd.ptr<global> -> i32
  return %first, %second, %third : i32, i32, i32
}
