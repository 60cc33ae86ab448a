// RUN: kopt --spmd-scalarize --spmd-canonicalize %s | FileCheck %s --implicit-check-not=index

// Shuffles only pick lanes, so they leave no code.
// CHECK-LABEL: func.func @shuffles
// CHECK-NEXT: [[SUM:%.*]] = arith.addf %arg1, %arg0 fastmath<nsz> : f32
// CHECK-NEXT: return [[SUM]]
func.func @shuffles(%a: f32, %b: f32) -> f32 {
  %splat = vector.broadcast %a : f32 to vector<4xf32>
  %mixed = vector.insert %b, %splat[2] : f32 into vector<4xf32>
  %turned = vector.shuffle %mixed, %splat [2, 5, 0, 1] : vector<4xf32>, vector<4xf32>
  %sum = arith.addf %turned, %mixed fastmath<nsz> : vector<4xf32>
  %first = vector.extract %sum[0] : f32 from vector<4xf32>
  return %first : f32
}

// The first lane is the lowest: 0x0201 and 0x0403.
// CHECK-LABEL: func.func @bits
// CHECK-DAG: arith.constant 513 : i16
// CHECK-DAG: arith.constant 1027 : i16
func.func @bits() -> (i16, i16) {
  %bytes = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
  %halves = vector.bitcast %bytes : vector<4xi8> to vector<2xi16>
  %low, %high = vector.to_elements %halves : vector<2xi16>
  return %low, %high : i16, i16
}

// An access is cut into the widest pieces that its alignment allows.
// CHECK-LABEL: func.func @pieces
// CHECK: spmd.vload %arg0 align 32 : !spmd.ptr<global> -> vector<4xf32>
// CHECK: spmd.vload %{{.*}} align 16 : !spmd.ptr<global> -> vector<2xf32>
// CHECK: spmd.load %{{.*}} align 8 : !spmd.ptr<global> -> f32
// CHECK-COUNT-7: spmd.store
func.func @pieces(%p: !spmd.ptr<global>, %q: !spmd.ptr<global>) {
  %v = spmd.vload %p align 32 : !spmd.ptr<global> -> vector<7xf32>
  spmd.vstore %q, %v : !spmd.ptr<global>, vector<7xf32>
  return
}

// CHECK-LABEL: func.func @carried
// CHECK: scf.for {{.*}} -> (f32, f32) : i64
func.func @carried(%v: vector<2xf32>, %n: index) -> vector<2xf32> {
  %one = arith.constant 1 : index
  %result = scf.for %i = %one to %n step %one iter_args(%x = %v) -> vector<2xf32> {
    %square = arith.mulf %x, %x : vector<2xf32>
    scf.yield %square : vector<2xf32>
  }
  return %result : vector<2xf32>
}

// CHECK-LABEL: func.func @computed_lane
// CHECK: arith.cmpi eq, %arg1, %c1_i64
// CHECK: arith.select
func.func @computed_lane(%v: vector<2xf32>, %i: index) -> f32 {
  %x = vector.extract %v[%i] : f32 from vector<2xf32>
  return %x : f32
}
