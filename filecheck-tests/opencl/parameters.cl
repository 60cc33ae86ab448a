// RUN: kopt --pipeline=import %s | FileCheck %s
// RUN: ptx %s > /dev/null

typedef float real;
typedef struct { int a; float b; } pair;

// CHECK-LABEL: func.func @named
// CHECK-SAME: !spmd.ptr<global> {spmd.align = 4 : i64, spmd.name = "gr\C3\B6\C3\9Fe", spmd.pointee = f32}
// CHECK-SAME: !spmd.ptr<constant> {spmd.align = 16 : i64, spmd.name = "table", spmd.pointee = vector<4xi32>}
// CHECK-SAME: !spmd.ptr<shared> {spmd.align = 16 : i64, spmd.name = "tile", spmd.pointee = i16}
// CHECK-SAME: !spmd.ptr<private> {spmd.align = 4 : i64, spmd.by_value = 8 : i64, spmd.name = "one"}
// CHECK-SAME: !spmd.ptr<global> {spmd.align = 4 : i64, spmd.name = "many"}
// CHECK-SAME: vector<4xf32> {spmd.name = "scale"}
kernel void named(global real* größe, constant uint4* table, local short* tile, pair one, global pair* many,
                  float4 scale) {}
