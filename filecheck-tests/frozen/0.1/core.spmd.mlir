module attributes {spmd.chip = "sm_80"} {
  spmd.global shared @tile size 64 align 16
  spmd.global constant @table size 2 align 1 = "\01\FF"
  func.func @everything(%arg0: !spmd.ptr<global> {spmd.align = 8 : i64, spmd.noalias}, %arg1: i64 {spmd.multiple_of = 12 : i64}) attributes {spmd.block_size = array<i32: 8, 4, 2>, spmd.kernel} {
    %0 = spmd.thread_id x : i32
    %1 = spmd.global_size z : index
    %2 = spmd.load %arg0 align 8 volatile : !spmd.ptr<global> -> f32
    %3 = spmd.address_of @table : !spmd.ptr<constant>
    %4 = spmd.vload %3 : !spmd.ptr<constant> -> vector<2xi8>
    %5 = spmd.assume %arg0 multiple_of 16 : !spmd.ptr<global>
    %6 = spmd.mad %2, %2, %2 fastmath<contract> : f32
    %7 = spmd.address_of @tile : !spmd.ptr<shared>
    %8 = spmd.atomic umax %7, %0 : !spmd.ptr<shared>, i32
    %9 = spmd.atomic_cas %arg0, %8, %0 : !spmd.ptr<global>, i32
    spmd.barrier gang
    spmd.fence grid
    %10 = spmd.shuffle down %6, %9 : f32
    %11 = spmd.reduce min %9 : i32
    %12 = spmd.alloca 8 align 4 : !spmd.ptr<private>
    %13 = spmd.cast %12 : !spmd.ptr<private> to !spmd.ptr<generic>
    %14 = spmd.ptr_to_int %13 : !spmd.ptr<generic>
    %15 = spmd.int_to_ptr %14 : !spmd.ptr<generic>
    %16 = spmd.freeze %10 : f32
    spmd.store %15, %16 : !spmd.ptr<generic>, f32
    %17 = spmd.ptradd %5, %arg1 : !spmd.ptr<global>
    spmd.vstore %17, %4 : !spmd.ptr<global>, vector<2xi8>
    spmd.store %arg0, %1 : !spmd.ptr<global>, index
    %18 = spmd.gang_size
    %19 = arith.cmpi eq, %11, %18 : i32
    scf.if %19 {
      spmd.abort
    }
    return
  }
}
