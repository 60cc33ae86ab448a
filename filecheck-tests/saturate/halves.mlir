// RUN: kopt --spmd-saturate --cse %s | FileCheck %s

// CHECK-LABEL: func.func @in_words(
// CHECK-NEXT: %[[HIGH:.*]] = spmd.high_half %arg0
// CHECK-NEXT: return %arg0, %[[HIGH]]
func.func @in_words(%word: i32) -> (i32, bf16) {
  %sixteen = arith.constant 16 : i32
  %upper = arith.shrui %word, %sixteen : i32
  %short = arith.trunci %upper : i32 to i16
  %high = arith.bitcast %short : i16 to bf16
  %low = spmd.low_half %word : bf16
  %first = spmd.high_half %word : bf16
  %pair = spmd.pack %low, %first : bf16
  %other = spmd.pack %low, %high : bf16
  %second = spmd.high_half %other : bf16
  return %pair, %second : i32, bf16
}

// CHECK-LABEL: func.func @narrowed(
// CHECK-NEXT: arith.addf %arg0, %arg1 : f16
// CHECK-NEXT: arith.constant 5.000000e-01 : f16
// CHECK-NEXT: arith.mulf {{.*}} : f16
// CHECK-NEXT: return
func.func @narrowed(%x: f16, %y: f16) -> (f16, f16) {
  %half = arith.constant 0.5 : f32
  %a = arith.extf %x : f16 to f32
  %b = arith.extf %y : f16 to f32
  %sum = arith.addf %a, %b : f32
  %first = arith.truncf %sum : f32 to f16
  %product = arith.mulf %a, %half : f32
  %second = arith.truncf %product : f32 to f16
  return %first, %second : f16, f16
}

// CHECK-LABEL: func.func @keep_long_constant(
// CHECK: arith.mulf {{.*}} : f32
func.func @keep_long_constant(%x: f16) -> f16 {
  %tenth = arith.constant 0.1 : f32
  %wide = arith.extf %x : f16 to f32
  %product = arith.mulf %wide, %tenth : f32
  %result = arith.truncf %product : f32 to f16
  return %result : f16
}

// CHECK-LABEL: func.func @keep_other_format(
// CHECK: arith.addf {{.*}} : f32
func.func @keep_other_format(%x: f16, %y: bf16) -> f16 {
  %a = arith.extf %x : f16 to f32
  %b = arith.extf %y : bf16 to f32
  %sum = arith.addf %a, %b : f32
  %result = arith.truncf %sum : f32 to f16
  return %result : f16
}
