// RUN: kopt --pipeline=import %s | FileCheck %s
// RUN: ptx %s | FileCheck %s --check-prefix=PTX

typedef struct { char tag; short pair[2]; } Inner;
typedef struct { short count; Inner inner[2]; long total; } Outer;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;

// CHECK-DAG: spmd.global constant @table size 12 align 4 = "\01\00\02\00\03\00\FF\00\00\01\05\00"
// CHECK-DAG: spmd.global shared @spaces.tile size 256 align 16
constant Inner table[2] = {{1, {2, 3}}, {-1, {256, 5}}};

// CHECK-LABEL: func.func @spaces
// CHECK-SAME: !spmd.ptr<global> {spmd.align = 4 : i64, spmd.name = {{.*}}spmd.noalias
// CHECK-SAME: !spmd.ptr<constant>
// CHECK-SAME: !spmd.ptr<shared> {spmd.align = 16 : i64,
// CHECK: spmd.alloca 32 align 16 : !spmd.ptr<private>
// PTX: .extern .shared .align 16 .b8 __kopt_dynamic_shared[];
// PTX-LABEL: .entry spaces
// PTX: .param .u64 .ptr .global .align 4 spaces_param_1
// PTX-NEXT: .param .u32 spaces_param_2
// PTX-DAG: ld.global.nc
// PTX-DAG: ld.local
// PTX-DAG: ld.shared
kernel void spaces(global int *restrict out, constant int *in, local int *scratch, int i) {
  local int tile[64];
  int own[8];
  own[i] = in[i];
  tile[i] = table[i].pair[1];
  barrier(CLK_LOCAL_MEM_FENCE);
  *out = own[in[0]] + tile[in[1]] + scratch[i];
}

// inner[1].pair[1] is at 2 + 6 + 2 + 2, and an Outer has 24 bytes.
// PTX-LABEL: .entry nested
// PTX: ld.global.s16 %{{.*}}, [%{{.*}}+60];
kernel void nested(global int *out, global const Outer *in) { *out = in[2].inner[1].pair[1]; }

// PTX-LABEL: .entry by_value
// PTX: .param .u8 by_value_param_1
// PTX-NEXT: .param .align 8 .b8 by_value_param_2[24]
// PTX-NEXT: .param .align 16 .b8 by_value_param_3[16]
// PTX-NEXT: .param .f64 by_value_param_4
kernel void by_value(global double *out, char before, Outer s, float3 v, double d) {
  s.inner[before].tag++;
  *out = s.inner[1].tag + s.total + v.z + d;
}

// CHECK-LABEL: func.func @packed
// CHECK: spmd.load %{{.*}} align 1 : !spmd.ptr<global> -> i32
kernel void packed(global int *out, global const Packed *in) { *out = in[1].value; }

// vload3 touches three elements, twelve bytes apart from the next, and promises only their alignment.
// CHECK-LABEL: func.func @three
// CHECK: arith.muli %{{.*}}, %c12_i64
// CHECK: spmd.vload %{{[0-9]+}} : !spmd.ptr<global> -> vector<3xf32>
// CHECK: spmd.vstore %{{.*}}, %{{[0-9]+}} : !spmd.ptr<shared>, vector<3xf32>
kernel void three(local float *out, global const float *in, ulong i) { vstore3(vload3(i, in), i, out); }

// clang builds these from constants and poison.
// PTX-LABEL: .entry literal
// PTX: st.global.v4.b32 [%{{.*}}], {0, 1, [[X:%r[0-9]+]], [[X]]};
kernel void literal(global int4 *out, int x) { *out = (int4)(0, 1, x, x); }

// CHECK-LABEL: func.func @long_copy
// CHECK: scf.for
// CHECK: spmd.load
// CHECK: spmd.store
typedef struct { int many[500]; } Large;
kernel void long_copy(global Large *p) { p[0] = p[1]; }

// CHECK-LABEL: func.func @atomics
// PTX-LABEL: .entry atomics
// PTX: atom{{.*}}global.min.s32
// PTX: atom{{.*}}global.max.u32
// PTX: atom{{.*}}shared.add.u32
// PTX: atom{{.*}}global.cas.b32
// PTX: atom{{.*}}global.exch.b32
// PTX: atom{{.*}}global.add.u64
// PTX: ld.volatile.global
kernel void atomics(global int *s, global uint *u, local int *l, global float *f, global long *w) {
  int sum = atomic_min(s, 1);
  sum += atomic_max(u, 2u);
  sum += atomic_dec(l);
  sum += atomic_cmpxchg(s, 3, sum);
  sum += atomic_xchg(f, 1.0f);
  sum += atom_add(w, 5L);
  s[1] = sum + *(volatile global int *)s;
}
