// The fourteen shapes of multiply-add, with each operand's sign.
// RUN: kopt --spmd-saturate %s | FileCheck %s --implicit-check-not=mulf --implicit-check-not=addf --implicit-check-not=subf
// RUN: for type in f16 f64; do sed "s/= f32/= $type/" %s | kopt --spmd-saturate | FileCheck %s --implicit-check-not=mulf; done
// RUN: sed 's/= f32/= vector<2xf32>/' %s | kopt --pipeline=spmd-opt > vectors.mlir
// RUN: test $(grep -c math.fma vectors.mlir) = 46 && not grep -E 'mulf|addf|subf' vectors.mlir
//
// Without `contract` nothing fuses: the only fmas are the two that are written, and the two that a `mad` may be.
// RUN: sed -E 's/contract,/nnan,/; s/<contract>/<none>/' %s | kopt --spmd-saturate > strict.mlir
// RUN: test $(grep -c math.fma strict.mlir) = 4 && test $(grep -c arith.mulf strict.mlir) = 14
//
// The last four need `reassoc`, and two of them `nsz` too.
// RUN: sed 's/,reassoc//' %s | kopt --spmd-saturate | grep -c arith.subf | grep -x 4
// RUN: sed 's/,nsz//' %s | kopt --spmd-saturate | grep -c arith.subf | grep -x 2

!T = f32

// ab + c
// CHECK-LABEL: func.func @add(
// CHECK-DAG: math.fma %arg0, %arg1, %arg2
func.func @add(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.addf %p, %c fastmath<contract> : !T
  return %r : !T
}

// ab + c and ab + d
// CHECK-LABEL: func.func @add_twice(
// CHECK-DAG: math.fma %arg0, %arg1, %arg2
// CHECK-DAG: math.fma %arg0, %arg1, %arg3
func.func @add_twice(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> (!T, !T) {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.addf %p, %c fastmath<contract> : !T
  %s = arith.addf %p, %d fastmath<contract> : !T
  return %r, %s : !T, !T
}

// c + ab
// CHECK-LABEL: func.func @add_right(
// CHECK-DAG: math.fma %arg0, %arg1, %arg2
func.func @add_right(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.addf %c, %p fastmath<contract> : !T
  return %r : !T
}

// ab - c
// CHECK-LABEL: func.func @sub(
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: math.fma %arg0, %arg1, [[NC]]
func.func @sub(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.subf %p, %c fastmath<contract> : !T
  return %r : !T
}

// ab - c and ab - d
// CHECK-LABEL: func.func @sub_twice(
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: [[ND:%.*]] = arith.negf %arg3
// CHECK-DAG: math.fma %arg0, %arg1, [[NC]]
// CHECK-DAG: math.fma %arg0, %arg1, [[ND]]
func.func @sub_twice(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> (!T, !T) {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.subf %p, %c fastmath<contract> : !T
  %s = arith.subf %p, %d fastmath<contract> : !T
  return %r, %s : !T, !T
}

// c - ab
// CHECK-LABEL: func.func @sub_from(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: math.fma [[NA]], %arg1, %arg2
func.func @sub_from(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.subf %c, %p fastmath<contract> : !T
  return %r : !T
}

// c - ab and d - ab
// CHECK-LABEL: func.func @sub_from_twice(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: math.fma [[NA]], %arg1, %arg2
// CHECK-DAG: math.fma [[NA]], %arg1, %arg3
func.func @sub_from_twice(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> (!T, !T) {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %r = arith.subf %c, %p fastmath<contract> : !T
  %s = arith.subf %d, %p fastmath<contract> : !T
  return %r, %s : !T, !T
}

// -(ab) - c
// CHECK-LABEL: func.func @neg_sub(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: math.fma [[NA]], %arg1, [[NC]]
func.func @neg_sub(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %n = arith.negf %p fastmath<contract> : !T
  %r = arith.subf %n, %c fastmath<contract> : !T
  return %r : !T
}

// -(ab) - c and -(ab) - d
// CHECK-LABEL: func.func @neg_sub_twice(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: [[ND:%.*]] = arith.negf %arg3
// CHECK-DAG: math.fma [[NA]], %arg1, [[NC]]
// CHECK-DAG: math.fma [[NA]], %arg1, [[ND]]
func.func @neg_sub_twice(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> (!T, !T) {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %n = arith.negf %p fastmath<contract> : !T
  %r = arith.subf %n, %c fastmath<contract> : !T
  %s = arith.subf %n, %d fastmath<contract> : !T
  return %r, %s : !T, !T
}

// -(ab) - c and ab - d
// CHECK-LABEL: func.func @neg_sub_and_sub(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: [[ND:%.*]] = arith.negf %arg3
// CHECK-DAG: math.fma [[NA]], %arg1, [[NC]]
// CHECK-DAG: math.fma %arg0, %arg1, [[ND]]
func.func @neg_sub_and_sub(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> (!T, !T) {
  %p = arith.mulf %a, %b fastmath<contract> : !T
  %n = arith.negf %p fastmath<contract> : !T
  %r = arith.subf %n, %c fastmath<contract> : !T
  %s = arith.subf %p, %d fastmath<contract> : !T
  return %r, %s : !T, !T
}

// fma(a, b, cd) - e
// CHECK-LABEL: func.func @fma_sub(
// CHECK-DAG: [[NE:%.*]] = arith.negf %arg4
// CHECK-DAG: [[INNER:%.*]] = math.fma %arg2, %arg3, [[NE]]
// CHECK-DAG: math.fma %arg0, %arg1, [[INNER]]
func.func @fma_sub(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %q = arith.mulf %c, %d fastmath<contract,reassoc> : !T
  %s = math.fma %a, %b, %q fastmath<contract,reassoc> : !T
  %r = arith.subf %s, %e fastmath<contract,reassoc> : !T
  return %r : !T
}

// e - fma(a, b, cd)
// CHECK-LABEL: func.func @sub_fma(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: [[INNER:%.*]] = math.fma [[NC]], %arg3, %arg4
// CHECK-DAG: math.fma [[NA]], %arg1, [[INNER]]
func.func @sub_fma(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %q = arith.mulf %c, %d fastmath<contract,reassoc,nsz> : !T
  %s = math.fma %a, %b, %q fastmath<contract,reassoc,nsz> : !T
  %r = arith.subf %e, %s fastmath<contract,reassoc,nsz> : !T
  return %r : !T
}

// mad(a, b, cd) - e
// CHECK-LABEL: func.func @mad_sub(
// CHECK-DAG: [[NE:%.*]] = arith.negf %arg4
// CHECK-DAG: [[INNER:%.*]] = math.fma %arg2, %arg3, [[NE]]
// CHECK-DAG: math.fma %arg0, %arg1, [[INNER]]
func.func @mad_sub(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %q = arith.mulf %c, %d fastmath<contract,reassoc> : !T
  %s = spmd.mad %a, %b, %q fastmath<contract,reassoc> : !T
  %r = arith.subf %s, %e fastmath<contract,reassoc> : !T
  return %r : !T
}

// e - mad(a, b, cd)
// CHECK-LABEL: func.func @sub_mad(
// CHECK-DAG: [[NA:%.*]] = arith.negf %arg0
// CHECK-DAG: [[NC:%.*]] = arith.negf %arg2
// CHECK-DAG: [[INNER:%.*]] = math.fma [[NC]], %arg3, %arg4
// CHECK-DAG: math.fma [[NA]], %arg1, [[INNER]]
func.func @sub_mad(%a: !T, %b: !T, %c: !T, %d: !T, %e: !T) -> !T {
  %q = arith.mulf %c, %d fastmath<contract,reassoc,nsz> : !T
  %s = spmd.mad %a, %b, %q fastmath<contract,reassoc,nsz> : !T
  %r = arith.subf %e, %s fastmath<contract,reassoc,nsz> : !T
  return %r : !T
}
