// RUN: kopt --pipeline=spmd-to-simt --chip=sm_75 %s | FileCheck %s --implicit-check-not=redux
// RUN: ptx --chip=sm_75 %s > /dev/null
// RUN: kopt --pipeline=spmd-to-simt --chip=sm_80 %s | FileCheck %s --check-prefix=REDUX

// CHECK-LABEL: func.func @words
// CHECK-COUNT-2: simt.shuffle idx
// CHECK: arith.bitcast %{{.*}} : i64 to f64
// CHECK-COUNT-3: simt.shuffle up
// CHECK-NOT: simt.shuffle
func.func @words(%p: !spmd.ptr<global> {spmd.align = 8}, %lane: i32) attributes {spmd.kernel, spmd.block_size = array<i32: 32, 1, 1>} {
  %x = spmd.load %p : !spmd.ptr<global> -> f64
  %v = spmd.vload %p : !spmd.ptr<global> -> vector<3xf16>
  %y = spmd.shuffle idx %x, %lane : f64
  spmd.store %p, %y : !spmd.ptr<global>, f64
  %w = spmd.shuffle up %v, %lane : vector<3xf16>
  spmd.vstore %p, %w : !spmd.ptr<global>, vector<3xf16>
  return
}

// CHECK-LABEL: func.func @full_sum
// CHECK-NOT: scf.if
// CHECK: simt.shuffle xor[%c-1_i32] %{{.*}}, %c1_i32
// CHECK: simt.shuffle xor[%c-1_i32] %{{.*}}, %c2_i32
// CHECK: simt.shuffle xor[%c-1_i32] %{{.*}}, %c4_i32
// CHECK: simt.shuffle xor[%c-1_i32] %{{.*}}, %c8_i32
// CHECK: simt.shuffle xor[%c-1_i32] %{{.*}}, %c16_i32
// CHECK-NOT: simt.shuffle
func.func @full_sum(%p: !spmd.ptr<global>) attributes {spmd.kernel, spmd.block_size = array<i32: 64, 1, 1>} {
  %x = spmd.load %p : !spmd.ptr<global> -> f32
  %sum = spmd.reduce add %x : f32
  spmd.store %p, %sum : !spmd.ptr<global>, f32
  return
}

// A full mask takes the butterfly. Any other asks a member of the neighbouring subtree.
// CHECK-LABEL: func.func @sum_in_45
// CHECK: arith.cmpi eq, [[MASK:%.*]], %c-1_i32
// CHECK-COUNT-5: simt.shuffle xor[%c-1_i32]
// CHECK: } else {
// CHECK-COUNT-5: simt.shuffle idx[[[MASK]]]
func.func @sum_in_45(%p: !spmd.ptr<global>) attributes {spmd.kernel, spmd.block_size = array<i32: 45, 1, 1>} {
  %x = spmd.load %p : !spmd.ptr<global> -> f32
  %sum = spmd.reduce add %x : f32
  spmd.store %p, %sum : !spmd.ptr<global>, f32
  return
}

// REDUX-LABEL: func.func @signed_bytes
// REDUX: [[WORD:%.*]] = arith.extsi %{{.*}} : i8 to i32
// REDUX: simt.redux min[%{{.*}}] [[WORD]]
// CHECK-LABEL: func.func @signed_bytes
// CHECK: arith.minsi %{{.*}} : i32
func.func @signed_bytes(%p: !spmd.ptr<global>) attributes {spmd.kernel} {
  %x = spmd.load %p : !spmd.ptr<global> -> i8
  %least = spmd.reduce min %x : i8
  spmd.store %p, %least : !spmd.ptr<global>, i8
  return
}
