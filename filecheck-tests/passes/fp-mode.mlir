// RUN: kopt %s --spmd-fp-mode=mode=strict | FileCheck %s --check-prefixes=CHECK,STRICT
// RUN: kopt %s --spmd-fp-mode=mode=contract | FileCheck %s --check-prefixes=CHECK,CONTRACT
// RUN: kopt %s --spmd-fp-mode=mode=fast | FileCheck %s --check-prefixes=CHECK,FAST

// CHECK-LABEL: func.func @flags(
// STRICT-NEXT: arith.addf %arg0, %arg0 : f32
// CONTRACT-NEXT: arith.addf %arg0, %arg0 fastmath<contract> : f32
// FAST-NEXT: arith.addf %arg0, %arg0 fastmath<reassoc,nnan,nsz,arcp,contract,afn> : f32
func.func @flags(%x: f32) -> f32 {
  %y = arith.addf %x, %x fastmath<nnan> : f32
  return %y : f32
}

// CHECK-LABEL: func.func @mad(
// STRICT-NEXT: [[PRODUCT:%.*]] = arith.mulf %arg0, %arg1 : f32
// STRICT-NEXT: arith.addf [[PRODUCT]], %arg2 : f32
// CONTRACT-NEXT: spmd.mad
// FAST-NEXT: spmd.mad
func.func @mad(%a: f32, %b: f32, %c: f32) -> f32 {
  %y = spmd.mad %a, %b, %c : f32
  return %y : f32
}

// CHECK-LABEL: func.func @subnormals(
// STRICT-SAME: attributes {spmd.kernel}
// CONTRACT-SAME: attributes {spmd.kernel}
// FAST-SAME: attributes {spmd.flush_subnormals, spmd.kernel}
func.func @subnormals() attributes {spmd.kernel} {
  return
}

// With `contract`, upstream's folder would drop the rounding.
// CHECK-LABEL: func.func @keep_conversions(
// CHECK-NOT: contract
func.func @keep_conversions(%x: f32) -> f32 {
  %narrow = arith.truncf %x : f32 to f16
  %wide = arith.extf %narrow : f16 to f32
  return %wide : f32
}
