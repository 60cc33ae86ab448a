// A rewrite that flags allow must not reach the values that lack them.
// RUN: kopt --spmd-saturate %s | FileCheck %s

// (x + 1e30) - 1e30 may become x. That must not make 0 and 1, or x and anything else, one value.
// CHECK-LABEL: func.func @regrouped_constants
// CHECK-DAG: [[ZERO:%.*]] = arith.constant 0.0
// CHECK-DAG: [[ONE:%.*]] = arith.constant 1.0{{0*}}e+00
// CHECK-DAG: [[BIG:%.*]] = arith.addf %arg0, %{{.*}} : f32
// CHECK-DAG: [[STRICT:%.*]] = arith.addf [[BIG]], %{{.*}} : f32
// CHECK: return %{{.*}}, %arg0, [[STRICT]], [[ZERO]], [[ONE]]
func.func @regrouped_constants(%x: f32) -> (f32, f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %big = arith.constant 1.0e30 : f32
  %minus_big = arith.constant -1.0e30 : f32
  %known = arith.addf %one, %big fastmath<fast> : f32
  %either = arith.addf %known, %minus_big fastmath<fast> : f32
  %up = arith.addf %x, %big fastmath<fast> : f32
  %loose = arith.addf %up, %minus_big fastmath<fast> : f32
  %strict_up = arith.addf %x, %big : f32
  %strict = arith.addf %strict_up, %minus_big : f32
  return %either, %loose, %strict, %zero, %one : f32, f32, f32, f32, f32
}

// CHECK-LABEL: func.func @signed_zeros
// CHECK-DAG: [[PLUS:%.*]] = arith.constant 0.0
// CHECK-DAG: [[MINUS:%.*]] = arith.constant -0.0
// CHECK-DAG: [[STRICT:%.*]] = arith.mulf %arg0, %{{.*}} : f32
// CHECK: return %{{.*}}, [[MINUS]], [[STRICT]]
func.func @signed_zeros(%x: f32) -> (f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %minus_one = arith.constant -1.0 : f32
  %loose = arith.mulf %x, %zero fastmath<fast> : f32
  %negative = arith.mulf %minus_one, %zero : f32
  %strict = arith.mulf %x, %zero : f32
  return %loose, %negative, %strict : f32, f32, f32
}

// CHECK-LABEL: func.func @nsw_beside_wrapping
// CHECK: [[TRUE:%.*]] = arith.constant true
// CHECK: [[WRAPPED:%.*]] = arith.addi %arg0, %c1_i32{{[_0-9]*}} : i32
// CHECK: [[GREW:%.*]] = arith.cmpi sgt, [[WRAPPED]], %arg0
// CHECK: return [[TRUE]], [[GREW]]
func.func @nsw_beside_wrapping(%x: i32) -> (i1, i1) {
  %one = arith.constant 1 : i32
  %exact = arith.addi %x, %one overflow<nsw> : i32
  %always = arith.cmpi sgt, %exact, %x : i32
  %wrapped = arith.addi %x, %one : i32
  %sometimes = arith.cmpi sgt, %wrapped, %x : i32
  return %always, %sometimes : i1, i1
}

// The product is there anyway, yet the explicit fma is not taken apart, and the strict sum is not fused.
// CHECK-LABEL: func.func @explicit_beside_fused
// CHECK: [[FUSED:%.*]] = math.fma %arg0, %arg0, %arg1 fastmath<contract>
// CHECK: [[PRODUCT:%.*]] = arith.mulf %arg0, %arg0 : f32
// CHECK: [[STRICT:%.*]] = arith.addf [[PRODUCT]], %arg1 : f32
// CHECK: return [[FUSED]], [[FUSED]], [[STRICT]]
func.func @explicit_beside_fused(%a: f32, %c: f32) -> (f32, f32, f32) {
  %p = arith.mulf %a, %a fastmath<contract> : f32
  %fused = arith.addf %p, %c fastmath<contract> : f32
  %explicit = math.fma %a, %a, %c fastmath<contract> : f32
  %q = arith.mulf %a, %a : f32
  %strict = arith.addf %q, %c : f32
  return %fused, %explicit, %strict : f32, f32, f32
}

// The new node has only `contract`, like the second result. That one must not gain the first one's `reassoc`.
// CHECK-LABEL: func.func @fewer_flags
// CHECK: [[FMA:%.*]] = math.fma %arg0, %arg1, %{{.*}} fastmath<contract>
// CHECK: arith.subf [[FMA]], %arg4
func.func @fewer_flags(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %q = arith.mulf %c, %d fastmath<fast> : f32
  %loose = arith.addf %p, %q fastmath<fast> : f32
  %explicit = math.fma %a, %b, %q fastmath<contract> : f32
  %r = arith.subf %explicit, %e fastmath<fast> : f32
  return %loose, %r : f32, f32
}
