// Vload coalescing. The parameters' types give the alignment, so there is no test at run time.
// RUN: kopt --pipeline=spmd-opt %s | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

#define AS(type, p) ((global type *)(p))
#define MIX(a, b, c, d) ((a) + 3 * (b) + 5 * (c) + 7 * (d))

// The first load is of the last element, and the wide one starts 12 bytes before it.
// CHECK-LABEL: func.func @backward
// CHECK: [[WIDE:%.*]] = spmd.vload %arg1 align 16 : !spmd.ptr<global> -> vector<4xi32>
// CHECK-NEXT: vector.extract [[WIDE]][3]
// CHECK-NOT: spmd.load
// PTX-LABEL: .entry backward
// PTX: ld.global.v4.b32
kernel void backward(global int *out, global int4 *in) {
  *out = MIX(AS(int, in)[3], AS(int, in)[2], AS(int, in)[1], AS(int, in)[0]);
}

// CHECK-LABEL: func.func @other_widths
// CHECK-DAG: -> vector<2xf64>
// CHECK-DAG: -> vector<4xi16>
// CHECK-DAG: -> vector<4xi8>
// CHECK-DAG: -> vector<4xf32>
// CHECK-NOT: spmd.load
kernel void other_widths(global double *out, global double2 *d, global short4 *s, global char4 *c, global float4 *f) {
  float2 halves = AS(float2, f)[0] * AS(float2, f)[1];
  short4 shorts = vload4(0, AS(short, s));
  char4 chars = vload4(0, AS(char, c));
  *out = AS(double, d)[0] / AS(double, d)[1] + halves.x / halves.y + MIX(shorts.x, shorts.y, shorts.z, shorts.w) +
         MIX(chars.x, chars.y, chars.z, chars.w);
}

// Elements 1 to 4: only 2 and 3 make an aligned pair.
// CHECK-LABEL: func.func @off_by_one
// CHECK: spmd.load
// CHECK: spmd.vload %{{.*}} align 8 : !spmd.ptr<global> -> vector<2xi32>
// CHECK: spmd.load
kernel void off_by_one(global int *out, global int4 *in) {
  *out = MIX(AS(int, in)[1], AS(int, in)[2], AS(int, in)[3], AS(int, in)[4]);
}

// CHECK-LABEL: func.func @restrict_store_between
// CHECK: spmd.vload {{.*}} vector<2xi32>
// CHECK-NEXT: vector.extract
// CHECK-NEXT: spmd.store
kernel void restrict_store_between(global int *restrict out, global int2 *in) {
  out[0] = AS(int, in)[0];
  out[5] = AS(int, in)[1];
}

// The store may change element 1, which must be read again after it. It cannot change element 0.
// CHECK-LABEL: func.func @read_again
// CHECK: spmd.vload {{.*}} vector<2xi32>
// CHECK: spmd.store
// CHECK-COUNT-1: spmd.load
// CHECK-NOT: load
kernel void read_again(global int *out, global int2 *in, global int2 *other) {
  int before = AS(int, in)[0] * AS(int, in)[1];
  AS(int, other)[1] = 9;
  int second = AS(int, in)[1];
  *out = before + second / AS(int, in)[0];
}

// There is no fourth element.
// CHECK-LABEL: func.func @keep_three
// CHECK-NOT: -> vector<4x
kernel void keep_three(global int *out, global int4 *in) {
  *out = MIX(AS(int, in)[0], AS(int, in)[1], AS(int, in)[2], 0);
}

// CHECK-LABEL: func.func @keep_store_between
// CHECK-NOT: spmd.vload
kernel void keep_store_between(global int *out, global int2 *in) {
  out[get_global_id(0)] = AS(int, in)[0];
  out[5] = AS(int, in)[1];
}

// CHECK-LABEL: func.func @keep_odd_stride
// CHECK-NOT: spmd.vload
kernel void keep_odd_stride(global int *out, global int4 *in) {
  int i = get_global_id(0);
  *out = AS(int, in)[1185 * i] - AS(int, in)[1185 * i + 1];
}

// Element 255 is followed by element 0.
// CHECK-LABEL: func.func @keep_wrapping
// CHECK-NOT: spmd.vload
kernel void keep_wrapping(global int *out, global int4 *in) {
  uchar a = 2 * get_global_id(0) + 1, b = a + 1;
  *out = AS(int, in)[a + 1] - AS(int, in)[b + 1];
}

// CHECK-LABEL: func.func @keep_guarded
// CHECK-NOT: spmd.vload
kernel void keep_guarded(global int *out, global int2 *in, int n) {
  *out = AS(int, in)[0] + (n > 1 ? AS(int, in)[1] : 0);
}

// CHECK-LABEL: func.func @keep_volatile
// CHECK-NOT: spmd.vload
kernel void keep_volatile(global int *out, global int2 *in) {
  *out = AS(volatile int, in)[0] - AS(volatile int, in)[1];
}

// CHECK-LABEL: func.func @keep_atomic_between
// CHECK-NOT: spmd.vload
kernel void keep_atomic_between(global int *restrict out, global int2 *in) {
  int first = AS(int, in)[0];
  atomic_inc(out);
  out[1] = first - AS(int, in)[1];
}
