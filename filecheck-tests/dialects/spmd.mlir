// Operations print as they are written, parse again, and reach PTX by way of simt text.
// RUN: kopt --pipeline=import %s | kopt --pipeline=import | FileCheck %s
// RUN: kopt --pipeline=spmd-to-simt --chip=sm_80 %s | ptx > /dev/null

// CHECK: spmd.global shared @tile size 64 align 16
// CHECK: spmd.global constant @table size 2 align 1 = "\01\FF"
spmd.global shared @tile size 64 align 16
spmd.global constant @table size 2 align 1 = "\01\FF"

// CHECK-LABEL: func.func @everything
// CHECK: spmd.thread_id x : i32
// CHECK: spmd.global_size z : index
// CHECK: spmd.load %{{.*}} align 8 volatile : !spmd.ptr<global> -> f32
// CHECK: spmd.vload %{{.*}} : !spmd.ptr<constant> -> vector<2xi8>
// CHECK: spmd.assume %{{.*}} multiple_of 16 : !spmd.ptr<global>
// CHECK: spmd.mad %{{.*}}, %{{.*}}, %{{.*}} fastmath<contract> : f32
// CHECK: spmd.atomic umax %{{.*}}, %{{.*}} : !spmd.ptr<shared>, i32
// CHECK: spmd.barrier gang
// CHECK: spmd.shuffle down %{{.*}}, %{{.*}} : f32
// CHECK: spmd.reduce min %{{.*}} : i32
func.func @everything(%p: !spmd.ptr<global> {spmd.align = 8, spmd.noalias}, %n: i64 {spmd.multiple_of = 12})
    attributes {spmd.kernel, spmd.block_size = array<i32: 8, 4, 2>} {
  %thread = spmd.thread_id x : i32
  %size = spmd.global_size z : index
  %x = spmd.load %p align 8 volatile : !spmd.ptr<global> -> f32
  %table = spmd.address_of @table : !spmd.ptr<constant>
  %pair = spmd.vload %table : !spmd.ptr<constant> -> vector<2xi8>
  %aligned = spmd.assume %p multiple_of 16 : !spmd.ptr<global>
  %y = spmd.mad %x, %x, %x fastmath<contract> : f32
  %tile = spmd.address_of @tile : !spmd.ptr<shared>
  %old = spmd.atomic umax %tile, %thread : !spmd.ptr<shared>, i32
  %seen = spmd.atomic_cas %p, %old, %thread : !spmd.ptr<global>, i32
  spmd.barrier gang
  spmd.fence grid
  %moved = spmd.shuffle down %y, %seen : f32
  %least = spmd.reduce min %seen : i32
  %own = spmd.alloca 8 align 4 : !spmd.ptr<private>
  %anywhere = spmd.cast %own : !spmd.ptr<private> to !spmd.ptr<generic>
  %number = spmd.ptr_to_int %anywhere : !spmd.ptr<generic>
  %again = spmd.int_to_ptr %number : !spmd.ptr<generic>
  %frozen = spmd.freeze %moved : f32
  spmd.store %again, %frozen : !spmd.ptr<generic>, f32
  %far = spmd.ptradd %aligned, %n : !spmd.ptr<global>
  spmd.vstore %far, %pair : !spmd.ptr<global>, vector<2xi8>
  spmd.store %p, %size : !spmd.ptr<global>, index
  %width = spmd.gang_size
  %odd = arith.cmpi eq, %least, %width : i32
  scf.if %odd {
    spmd.abort
  }
  return
}
