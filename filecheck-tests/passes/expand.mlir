// RUN: kopt %s --spmd-expand | FileCheck %s --check-prefixes=CHECK,WARP
// RUN: kopt %s --spmd-expand=gang-size=1 | FileCheck %s --check-prefixes=CHECK,SINGLE

!ptr = !spmd.ptr<global>

// CHECK-LABEL: func.func @masked_load(
// CHECK-NEXT: scf.if %arg1
// CHECK-NEXT: spmd.load %arg0
// CHECK: } else {
// CHECK-NEXT: scf.yield %arg2
func.func @masked_load(%p: !ptr, %inside: i1, %otherwise: f32) -> f32 {
  %x = spmd.masked_load %p if %inside else %otherwise : !ptr -> f32
  return %x : f32
}

// CHECK-LABEL: func.func @saturating(
// CHECK-NEXT: [[LARGER:%.*]] = arith.maxui %arg0, %arg1
// CHECK-NEXT: arith.subi [[LARGER]], %arg1
func.func @saturating(%a: i8, %b: i8) -> i8 {
  %c = spmd.sub_sat unsigned %a, %b : i8
  return %c : i8
}

// A reduction is part of the core, and stays unless the gang has one lane.
// CHECK-LABEL: func.func @keep_reduction(
// WARP-NEXT: spmd.reduce add %arg0
// SINGLE-NEXT: return %arg0
func.func @keep_reduction(%x: i32) -> i32 {
  %sum = spmd.reduce add %x : i32
  return %sum : i32
}
