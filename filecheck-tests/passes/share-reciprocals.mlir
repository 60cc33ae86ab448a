// RUN: kopt %s --spmd-share-reciprocals | FileCheck %s

// CHECK-LABEL: func.func @shared(
// CHECK: [[ONE:%.*]] = arith.constant 1.0
// CHECK-NEXT: [[INVERSE:%.*]] = arith.divf [[ONE]], %arg2
// CHECK-NEXT: arith.mulf %arg0, [[INVERSE]]
// CHECK-NEXT: arith.mulf %arg1, [[INVERSE]]
func.func @shared(%a: f32, %b: f32, %d: f32) -> (f32, f32) {
  %x = arith.divf %a, %d fastmath<arcp> : f32
  %y = arith.divf %b, %d fastmath<arcp> : f32
  return %x, %y : f32, f32
}

// CHECK-LABEL: func.func @before_loop(
// CHECK: [[INVERSE:%.*]] = arith.divf %{{.*}}, %arg1
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.mulf %{{.*}}, [[INVERSE]]
func.func @before_loop(%a: f32, %d: f32, %n: i32) -> f32 {
  %c1 = arith.constant 1 : i32
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%x = %a) -> f32 : i32 {
    %next = arith.divf %x, %d fastmath<arcp> : f32
    scf.yield %next : f32
  }
  return %last : f32
}

// CHECK-LABEL: func.func @keep_single(
// CHECK-NEXT: arith.divf %arg0, %arg1
func.func @keep_single(%a: f32, %d: f32) -> f32 {
  %x = arith.divf %a, %d fastmath<arcp> : f32
  return %x : f32
}

// CHECK-LABEL: func.func @keep_without_arcp(
// CHECK-NEXT: arith.divf %arg0, %arg2
// CHECK-NEXT: arith.divf %arg1, %arg2
func.func @keep_without_arcp(%a: f32, %b: f32, %d: f32) -> (f32, f32) {
  %x = arith.divf %a, %d fastmath<reassoc,afn> : f32
  %y = arith.divf %b, %d fastmath<reassoc,afn> : f32
  return %x, %y : f32, f32
}
