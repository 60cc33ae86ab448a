// A host's rules apply where their flags are granted, and only where they make the code cheaper.

// RUN: kopt %s --pipeline=spmd-opt --rule='join: (mulf (exp ?a) (exp ?b)) => (exp (addf ?a ?b)) if afn, reassoc' \
// RUN:   --rule='cube: (powf ?x 3.0) => (mulf (mulf ?x ?x) ?x) if afn' \
// RUN:   --rule='dearer: (negf ?a) => (divf ?a -1.0)' | FileCheck %s

// CHECK-LABEL: @join
// CHECK:       %[[SUM:.*]] = arith.addf
// CHECK:       math.exp %[[SUM]] fastmath<reassoc,afn>
// CHECK-NOT:   math.exp
func.func @join(%p: !spmd.ptr<global>, %a: f32, %b: f32) attributes {spmd.kernel} {
  %x = math.exp %a fastmath<reassoc,afn> : f32
  %y = math.exp %b fastmath<reassoc,afn> : f32
  %z = arith.mulf %x, %y fastmath<reassoc,afn> : f32
  spmd.store %p, %z : !spmd.ptr<global>, f32
  return
}

// CHECK-LABEL:   @keep_strict
// CHECK-COUNT-2: math.exp
// CHECK-NOT:     arith.divf
func.func @keep_strict(%p: !spmd.ptr<global>, %a: f32, %b: f32) attributes {spmd.kernel} {
  %x = math.exp %a : f32
  %y = math.exp %b : f32
  %z = arith.mulf %x, %y : f32
  %w = arith.negf %z : f32
  spmd.store %p, %w : !spmd.ptr<global>, f32
  return
}

// The cost model prices a call to libdevice above two products.
// CHECK-LABEL: @cube
// CHECK-NEXT:  %[[SQUARE:.*]] = arith.mulf %arg1, %arg1
// CHECK-NEXT:  %[[CUBE:.*]] = arith.mulf %[[SQUARE]], %arg1
// CHECK-NEXT:  spmd.store %arg0, %[[CUBE]]
func.func @cube(%p: !spmd.ptr<global>, %x: f32) attributes {spmd.kernel} {
  %three = arith.constant 3.0 : f32
  %y = math.powf %x, %three fastmath<fast> : f32
  spmd.store %p, %y : !spmd.ptr<global>, f32
  return
}

// CHECK-LABEL: @keep_exact_power
// CHECK:       math.powf
func.func @keep_exact_power(%p: !spmd.ptr<global>, %x: f32) attributes {spmd.kernel} {
  %three = arith.constant 3.0 : f32
  %y = math.powf %x, %three fastmath<reassoc,contract> : f32
  spmd.store %p, %y : !spmd.ptr<global>, f32
  return
}
