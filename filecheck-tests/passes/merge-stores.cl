// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s > /dev/null

#define INTS(p) ((global int *)(p))

// CHECK-LABEL: func.func @any_order
// CHECK: [[ALL:%.*]] = vector.from_elements %arg3, %arg2, %arg4, %arg1
// CHECK-NEXT: spmd.vstore %arg0, [[ALL]] align 16
// CHECK-NEXT: return
kernel void any_order(global int4 *p, int a, int b, int c, int d) {
  INTS(p)[3] = a; INTS(p)[1] = b; INTS(p)[0] = c; INTS(p)[2] = d;
}

// CHECK-LABEL: func.func @mixed_fields
// CHECK: arith.bitcast %arg2 : f32 to i32
// CHECK: spmd.vstore {{.*}} vector<2xi32>
typedef struct __attribute__((aligned(8))) { int index; float value; } Entry;
kernel void mixed_fields(global Entry *p, int index, float value) {
  p->index = index;
  p->value = value;
}

// The two may be one buffer, but lane k of one can only be lane k of the other.
// CHECK-LABEL: func.func @same_residue
// CHECK: spmd.vload {{.*}} vector<4xi32>
// CHECK: spmd.vstore {{.*}} vector<4xi32>
kernel void same_residue(global int4 *out, global int4 *in) {
  for (int k = 0; k < 4; k++) INTS(out)[k] = INTS(in)[k] + 1;
}

// CHECK-LABEL: func.func @keep_gap
// CHECK: spmd.vstore {{.*}} vector<2xi32>
// CHECK: spmd.store
// CHECK-NEXT: return
kernel void keep_gap(global int4 *p, int a) {
  INTS(p)[0] = a; INTS(p)[1] = a; INTS(p)[3] = a;
}

// CHECK-LABEL: func.func @keep_read_between
// CHECK-NOT: spmd.vstore
kernel void keep_read_between(global int2 *p, global int *other) {
  INTS(p)[0] = 1;
  INTS(p)[1] = *other;
}

// CHECK-LABEL: func.func @keep_write_between
// CHECK-NOT: spmd.vstore
kernel void keep_write_between(global int2 *p, global int *other, int wanted) {
  INTS(p)[0] = 1;
  if (wanted) *other = 2;
  INTS(p)[1] = 3;
}

// CHECK-LABEL: func.func @keep_barrier_between
// CHECK-NOT: spmd.vstore
kernel void keep_barrier_between(global int2 *p) {
  INTS(p)[0] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  INTS(p)[1] = 2;
}
