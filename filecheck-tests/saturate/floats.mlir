// RUN: kopt --spmd-saturate --cse %s | FileCheck %s

// CHECK-LABEL: func.func @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %minus_one = arith.constant -1.0 : f32
  %a = arith.mulf %one, %x : f32
  %b = arith.divf %a, %one : f32
  %c = arith.addf %b, %minus_zero : f32
  %d = arith.subf %c, %zero : f32
  %e = arith.mulf %d, %minus_one : f32
  %f = arith.negf %e : f32
  return %f : f32
}

// CHECK-LABEL: func.func @negated_operands(
// CHECK-NEXT: arith.subf %arg0, %arg1
// CHECK-NEXT: arith.addf %arg1, %arg0
func.func @negated_operands(%x: f32, %y: f32) -> (f32, f32) {
  %n = arith.negf %y : f32
  %a = arith.addf %n, %x : f32
  %m = arith.negf %x : f32
  %b = arith.subf %y, %m : f32
  return %a, %b : f32, f32
}

// (1 + 2^-12)² - (1 + 2^-11) is 2^-24 with one rounding, and 0 with two.
// CHECK-LABEL: func.func @folding(
// CHECK-NEXT: arith.constant 5.96046448E-8
// CHECK-NEXT: arith.constant 0.000000e+00
func.func @folding() -> (f32, f32) {
  %a = arith.constant 1.000244140625 : f32
  %c = arith.constant -1.00048828125 : f32
  %once = math.fma %a, %a, %c : f32
  %p = arith.mulf %a, %a : f32
  %twice = arith.addf %p, %c : f32
  return %once, %twice : f32, f32
}

// CHECK-LABEL: func.func @with_flags(
// CHECK-NEXT: [[ZERO:%.*]] = arith.constant 0.0
// CHECK-NEXT: return %arg0, [[ZERO]]
func.func @with_flags(%x: f64) -> (f64, f64) {
  %zero = arith.constant 0.0 : f64
  %a = arith.addf %x, %zero fastmath<nsz> : f64
  %b = arith.subf %x, %x fastmath<nnan> : f64
  return %a, %b : f64, f64
}

// CHECK-LABEL: func.func @keep_zeros_and_nans(
// CHECK: arith.addf
// CHECK: arith.mulf
// CHECK: arith.subf %arg0, %arg0
// CHECK: arith.subf %cst, %arg0
func.func @keep_zeros_and_nans(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = arith.addf %x, %zero fastmath<nnan> : f32
  %b = arith.mulf %x, %zero fastmath<nsz> : f32
  %c = arith.subf %x, %x fastmath<nsz> : f32
  %d = arith.subf %zero, %x : f32
  return %a, %b, %c, %d : f32, f32, f32, f32
}

// CHECK-LABEL: func.func @keep_nan_and_transcendental(
// CHECK: arith.divf
// CHECK: math.cos
func.func @keep_nan_and_transcendental() -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %a = arith.divf %zero, %zero : f32
  %b = math.cos %zero : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: func.func @times_zero(
// CHECK-NEXT: [[ZERO:%.*]] = arith.constant 0.0
// CHECK-NEXT: return [[ZERO]]
func.func @times_zero(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %a = arith.mulf %x, %zero fastmath<nnan,nsz> : f32
  return %a : f32
}

// CHECK-LABEL: func.func @keep_sign_of_product(
// CHECK: arith.mulf
func.func @keep_sign_of_product(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %a = arith.mulf %x, %zero fastmath<nnan> : f32
  return %a : f32
}

// CHECK-LABEL: func.func @gathers(
// CHECK-DAG: [[SIX:%.*]] = arith.constant 6.0
// CHECK-DAG: [[NINE:%.*]] = arith.constant 9.0
// CHECK-DAG: arith.addf %arg0, [[SIX]]
// CHECK-DAG: arith.mulf %arg0, [[NINE]]
func.func @gathers(%x: f32) -> (f32, f32) {
  %three = arith.constant 3.0 : f32
  %a = arith.addf %x, %three fastmath<reassoc,nsz> : f32
  %b = arith.addf %a, %three fastmath<reassoc,nsz> : f32
  %c = arith.mulf %x, %three fastmath<reassoc> : f32
  %d = arith.mulf %c, %three fastmath<reassoc> : f32
  return %b, %d : f32, f32
}

// CHECK-LABEL: func.func @keep_grouping(
// CHECK-COUNT-4: arith.addf
// CHECK-COUNT-2: arith.mulf
func.func @keep_grouping(%x: f32) -> (f32, f32, f32) {
  %three = arith.constant 3.0 : f32
  %a = arith.addf %x, %three fastmath<reassoc> : f32
  %b = arith.addf %a, %three fastmath<reassoc> : f32
  %c = arith.addf %x, %three fastmath<nsz> : f32
  %d = arith.addf %c, %three fastmath<nsz> : f32
  %e = arith.mulf %x, %three fastmath<nnan,nsz> : f32
  %f = arith.mulf %e, %three fastmath<nnan,nsz> : f32
  return %b, %d, %f : f32, f32, f32
}
