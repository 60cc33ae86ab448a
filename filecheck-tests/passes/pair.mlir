// RUN: kopt %s --chip=sm_90 --spmd-pair --cse | FileCheck %s
// RUN: kopt %s --chip=sm_75 --spmd-pair --cse | FileCheck %s --check-prefix=TURING --implicit-check-not=bf16x2

// CHECK-LABEL: func.func @from_a_store(
// CHECK: %[[X:.*]] = spmd.load %arg0 : !spmd.ptr<global> -> i32
// CHECK: %[[A:.*]] = spmd.pack %arg1, %arg1
// CHECK: %[[Y:.*]] = spmd.f16x2 fma %[[A]], %[[X]], %c{{[0-9]+}}_i32
// CHECK-NEXT: spmd.store %arg0, %[[Y]]
func.func @from_a_store(%p: !spmd.ptr<global>, %a: f16) {
  %one = arith.constant 1.0 : f16
  %two = arith.constant 2.0 : f16
  %v = spmd.vload %p align 4 : !spmd.ptr<global> -> vector<2xf16>
  %x0 = vector.extract %v[0] : f16 from vector<2xf16>
  %y0 = math.fma %a, %x0, %one : f16
  %x1 = vector.extract %v[1] : f16 from vector<2xf16>
  %y1 = math.fma %a, %x1, %two : f16
  %w = vector.from_elements %y0, %y1 : vector<2xf16>
  spmd.vstore %p, %w align 4 : !spmd.ptr<global>, vector<2xf16>
  return
}

// CHECK-LABEL: func.func @from_words(
// CHECK-NEXT: %[[P:.*]] = spmd.bf16x2 mul %arg0, %arg1
// CHECK-NEXT: spmd.low_half %[[P]]
// CHECK-NEXT: spmd.high_half %[[P]]
// CHECK-NEXT: return
func.func @from_words(%x: i32, %y: i32) -> (bf16, bf16) {
  %x0 = spmd.low_half %x : bf16
  %y0 = spmd.low_half %y : bf16
  %low = arith.mulf %x0, %y0 : bf16
  %x1 = spmd.high_half %x : bf16
  %y1 = spmd.high_half %y : bf16
  %high = arith.mulf %x1, %y1 : bf16
  return %low, %high : bf16, bf16
}

// CHECK-LABEL: func.func @conversion(
// CHECK-NEXT: spmd.f16x2 round %arg0, %arg1
// TURING-LABEL: func.func @conversion(
// TURING-COUNT-2: arith.truncf
func.func @conversion(%x: f32, %y: f32) -> i32 {
  %low = arith.truncf %x : f32 to f16
  %high = arith.truncf %y : f32 to f16
  %pair = spmd.pack %low, %high : f16
  return %pair : i32
}

// CHECK-LABEL: func.func @choice(
// CHECK: %[[MASK:.*]] = spmd.f16x2 ogt %arg1, %arg0
// CHECK: spmd.f16x2 select %[[MASK]], %arg0, %arg1
func.func @choice(%x: i32, %y: i32) -> i32 {
  %x0 = spmd.low_half %x : f16
  %y0 = spmd.low_half %y : f16
  %x1 = spmd.high_half %x : f16
  %y1 = spmd.high_half %y : f16
  %c0 = arith.cmpf olt, %x0, %y0 : f16
  %c1 = arith.cmpf olt, %x1, %y1 : f16
  %low = arith.select %c0, %x0, %y0 : f16
  %high = scf.if %c1 -> f16 {
    scf.yield %x1 : f16
  } else {
    scf.yield %y1 : f16
  }
  %pair = spmd.pack %low, %high : f16
  return %pair : i32
}

// CHECK-LABEL: func.func @carried(
// CHECK: scf.for {{.*}} iter_args(%[[SUM:.*]] = %{{.*}}) -> (i32)
// CHECK: %[[NEXT:.*]] = spmd.f16x2 add %[[SUM]],
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @carried(%p: !spmd.ptr<global>, %n: i64, %step: i64, %start: f16) -> (f16, f16) {
  %low, %high = scf.for %i = %step to %n step %step iter_args(%s1 = %start, %s0 = %start) -> (f16, f16) : i64 {
    %at = spmd.ptradd %p, %i : !spmd.ptr<global>
    %v = spmd.vload %at align 4 : !spmd.ptr<global> -> vector<2xf16>
    %x0 = vector.extract %v[0] : f16 from vector<2xf16>
    %x1 = vector.extract %v[1] : f16 from vector<2xf16>
    %t0 = arith.addf %s0, %x0 : f16
    %t1 = arith.addf %s1, %x1 : f16
    scf.yield %t1, %t0 : f16, f16
  }
  return %low, %high : f16, f16
}

// Three packs and an fma cost more than two fmas and a pack.
// CHECK-LABEL: func.func @keep_scattered(
// CHECK-COUNT-2: math.fma
func.func @keep_scattered(%a: f16, %b: f16, %c: f16, %x: f16, %y: f16, %z: f16) -> i32 {
  %low = math.fma %a, %b, %c : f16
  %high = math.fma %x, %y, %z : f16
  %pair = spmd.pack %low, %high : f16
  return %pair : i32
}

// The second sum needs what is loaded after the first is stored.
// CHECK-LABEL: func.func @keep_in_order(
// CHECK-NOT: f16x2
// CHECK: return
func.func @keep_in_order(%x: i32, %y: f16, %p: !spmd.ptr<global>, %q: !spmd.ptr<global>) -> f16 {
  %x0 = spmd.low_half %x : f16
  %low = arith.addf %x0, %y : f16
  spmd.store %p, %low : !spmd.ptr<global>, f16
  %z = spmd.load %q : !spmd.ptr<global> -> f16
  %x1 = spmd.high_half %x : f16
  %high = arith.addf %x1, %z : f16
  return %high : f16
}
