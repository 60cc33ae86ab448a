module attributes {spmd.chip = "sm_80"} {
  simt.global shared @tile size 64 align 16
  simt.global constant @table size 2 align 1 = "\01\FF"
  func.func @everything(%arg0: !simt.ptr<global> {simt.align = 8 : i64, simt.noalias}, %arg1: i64 {simt.multiple_of = 12 : i64}) attributes {simt.block_size = array<i32: 8, 4, 2>, simt.kernel} {
    %c-1_i32 = arith.constant -1 : i32
    %c1_i64 = arith.constant 1 : i64
    %0 = simt.thread_id x : i32
    %1 = simt.grid_dim z : i32
    %2 = arith.extui %1 : i32 to i64
    %3 = simt.block_dim z : i32
    %4 = arith.extui %3 : i32 to i64
    %5 = arith.muli %2, %4 overflow<nsw, nuw> : i64
    %6 = simt.load %arg0 align 8 volatile : !simt.ptr<global> -> f32
    %7 = simt.address_of @table : !simt.ptr<constant>
    %8 = simt.load %7 : !simt.ptr<constant> -> i8
    %9 = simt.ptradd %7, %c1_i64 : !simt.ptr<constant>
    %10 = simt.load %9 : !simt.ptr<constant> -> i8
    %11 = math.fma %6, %6, %6 : f32
    %12 = simt.address_of @tile : !simt.ptr<shared>
    %13 = simt.atomic umax %12, %0 : !simt.ptr<shared>, i32
    %14 = simt.atomic_cas %arg0, %13, %0 : !simt.ptr<global>, i32
    simt.warp_sync[%c-1_i32]
    simt.fence grid
    %15 = arith.bitcast %11 : f32 to i32
    %result = simt.shuffle down[%c-1_i32] %15, %14
    %16 = arith.bitcast %result : i32 to f32
    %17 = simt.redux min[%c-1_i32] %14
    %18 = simt.alloca 8 align 4 : !simt.ptr<private>
    %19 = simt.cast %18 : !simt.ptr<private> to !simt.ptr<generic>
    %20 = simt.ptr_to_int %19 : !simt.ptr<generic>
    %21 = simt.int_to_ptr %20 : !simt.ptr<generic>
    %22 = simt.freeze %16 : f32
    simt.store %21, %22 : !simt.ptr<generic>, f32
    %23 = simt.ptradd %arg0, %arg1 : !simt.ptr<global>
    simt.store %23, %8 : !simt.ptr<global>, i8
    %24 = simt.ptradd %23, %c1_i64 : !simt.ptr<global>
    simt.store %24, %10 : !simt.ptr<global>, i8
    simt.store %arg0, %5 : !simt.ptr<global>, i64
    %c32_i32 = arith.constant 32 : i32
    %25 = arith.cmpi eq, %17, %c32_i32 : i32
    scf.if %25 {
      simt.abort
    }
    return
  }
}
