// The fourteen shapes of multiply-add, with each operand's sign.
// RUN: sed '/^.. -----/q' %s > shapes.mlir
// RUN: kopt --spmd-saturate shapes.mlir | FileCheck %s --implicit-check-not='{{mulf|addf|subf}}'
// RUN: for type in f16 f64; do sed "s/= f32/= $type/" shapes.mlir | kopt --spmd-saturate \
// RUN:   | FileCheck %s --implicit-check-not=mulf; done
// RUN: sed 's/= f32/= vector<2xf32>/' shapes.mlir | kopt --pipeline=spmd-opt > vectors.mlir
// RUN: test $(grep -c math.fma vectors.mlir) = 46 && not grep -E 'mulf|addf|subf' vectors.mlir
//
// Without `contract` nothing fuses: the only fmas are the two that are written, and the two that a `mad` may be.
// RUN: sed -E 's/contract,/nnan,/; s/<contract>/<none>/' shapes.mlir | kopt --spmd-saturate > strict.mlir
// RUN: test $(grep -c math.fma strict.mlir) = 4 && test $(grep -c arith.mulf strict.mlir) = 14
//
// The last four need `reassoc`, and two of them `nsz` too.
// RUN: sed 's/,reassoc//' shapes.mlir | kopt --spmd-saturate | grep -c arith.subf | grep -x 4
// RUN: sed 's/,nsz//' shapes.mlir | kopt --spmd-saturate | grep -c arith.subf | grep -x 2
//
// The cases after the dashes have one rule's flags, or all but one of them.
// RUN: sed '1,/^.. -----/d' %s | kopt --spmd-saturate | FileCheck %s --check-prefix=FLAGS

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

// -----

// -(ab) + c and d - -(ab)
// FLAGS-LABEL: func.func @negated(
// FLAGS-COUNT-2: math.fma
func.func @negated(%a: f32, %b: f32, %c: f32, %d: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<contract> : f32
  %n = arith.negf %p : f32
  %r = arith.addf %n, %c fastmath<contract> : f32
  %s = arith.subf %d, %n fastmath<contract> : f32
  return %r, %s : f32, f32
}

// FLAGS-LABEL: func.func @keep_negated_without_contract(
// FLAGS-NOT: math.fma
func.func @keep_negated_without_contract(%a: f32, %b: f32, %c: f32, %d: f32) -> (f32, f32) {
  %p = arith.mulf %a, %b fastmath<reassoc,nsz> : f32
  %n = arith.negf %p : f32
  %r = arith.addf %n, %c fastmath<reassoc,nsz> : f32
  %s = arith.subf %d, %n fastmath<reassoc,nsz> : f32
  return %r, %s : f32, f32
}

// fma(a, b, cd) + e
// FLAGS-LABEL: func.func @sink(
// FLAGS-COUNT-2: math.fma
func.func @sink(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %c, %d fastmath<contract,reassoc> : f32
  %s = math.fma %a, %b, %p fastmath<contract,reassoc> : f32
  %r = arith.addf %s, %e fastmath<contract,reassoc> : f32
  return %r : f32
}

// FLAGS-LABEL: func.func @keep_sink_without_reassoc(
// FLAGS: arith.addf
func.func @keep_sink_without_reassoc(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %c, %d fastmath<contract,nsz> : f32
  %s = math.fma %a, %b, %p fastmath<contract,nsz> : f32
  %r = arith.addf %s, %e fastmath<contract,nsz> : f32
  return %r : f32
}

// FLAGS-LABEL: func.func @keep_sink_without_contract(
// FLAGS: arith.addf
func.func @keep_sink_without_contract(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32) -> f32 {
  %p = arith.mulf %c, %d fastmath<reassoc,nsz> : f32
  %s = math.fma %a, %b, %p fastmath<reassoc,nsz> : f32
  %r = arith.addf %s, %e fastmath<reassoc,nsz> : f32
  return %r : f32
}

// a(b + 1) and a(1 - b)
// FLAGS-LABEL: func.func @spread(
// FLAGS-COUNT-2: math.fma
func.func @spread(%a: f32, %b: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %more = arith.addf %b, %one fastmath<contract,reassoc,nsz> : f32
  %less = arith.subf %one, %b fastmath<contract,reassoc,nsz> : f32
  %r = arith.mulf %a, %more fastmath<contract,reassoc,nsz> : f32
  %s = arith.mulf %a, %less fastmath<contract,reassoc,nsz> : f32
  return %r, %s : f32, f32
}

// FLAGS-LABEL: func.func @keep_spread_without_nsz(
// FLAGS-NOT: math.fma
func.func @keep_spread_without_nsz(%a: f32, %b: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %more = arith.addf %b, %one fastmath<contract,reassoc> : f32
  %less = arith.subf %one, %b fastmath<contract,reassoc> : f32
  %r = arith.mulf %a, %more fastmath<contract,reassoc> : f32
  %s = arith.mulf %a, %less fastmath<contract,reassoc> : f32
  return %r, %s : f32, f32
}

// FLAGS-LABEL: func.func @keep_spread_without_reassoc(
// FLAGS-NOT: math.fma
func.func @keep_spread_without_reassoc(%a: f32, %b: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %more = arith.addf %b, %one fastmath<contract,nsz> : f32
  %less = arith.subf %one, %b fastmath<contract,nsz> : f32
  %r = arith.mulf %a, %more fastmath<contract,nsz> : f32
  %s = arith.mulf %a, %less fastmath<contract,nsz> : f32
  return %r, %s : f32, f32
}

// FLAGS-LABEL: func.func @keep_spread_without_contract(
// FLAGS-NOT: math.fma
func.func @keep_spread_without_contract(%a: f32, %b: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %more = arith.addf %b, %one fastmath<reassoc,nsz> : f32
  %less = arith.subf %one, %b fastmath<reassoc,nsz> : f32
  %r = arith.mulf %a, %more fastmath<reassoc,nsz> : f32
  %s = arith.mulf %a, %less fastmath<reassoc,nsz> : f32
  return %r, %s : f32, f32
}
