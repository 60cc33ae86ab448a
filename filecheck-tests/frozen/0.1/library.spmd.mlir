module attributes {spmd.chip = "sm_80"} {
  func.func @lanes(%arg0: !spmd.ptr<global>, %arg1: f32, %arg2: i1) attributes {spmd.kernel} {
    %0 = spmd.gang_id
    %1 = spmd.gang_count
    %2 = spmd.active_mask
    %3 = spmd.lanes_below
    %4 = spmd.none %arg2
    %5 = spmd.count_below %arg2
    %6 = spmd.broadcast %arg1 : f32
    %7 = spmd.broadcast %arg1, %5 : f32
    %8 = spmd.extract %arg1, %5 : f32
    %9 = spmd.insert %arg1, %5, %6 : f32
    %10 = spmd.rotate %9, %0 : f32
    %11 = spmd.shift %10, %1 : f32
    %12 = spmd.shuffle2 %arg0, %arg0, %5 : !spmd.ptr<global>
    %13 = spmd.reduce maximum %11 cluster 4 stride 2 : f32
    %14 = spmd.exclusive_scan mul %13 : f32
    %15 = spmd.inclusive_scan add %14 : f32
    %16 = spmd.all_equal %15 : f32
    %17 = spmd.match %12 : !spmd.ptr<global>
    return
  }
  func.func @memory(%arg0: !spmd.ptr<global>, %arg1: i32, %arg2: i1) attributes {spmd.kernel} {
    %0 = spmd.load %arg0 read_only : !spmd.ptr<global> -> f32
    %1 = spmd.masked_load %arg0 if %arg2 else %0 : !spmd.ptr<global> -> f32
    spmd.masked_store %arg0, %1 if %arg2 : !spmd.ptr<global>, f32
    %2 = spmd.gather %arg0[%arg1] : !spmd.ptr<global>, i32 -> f32
    spmd.scatter %arg0[%arg1], %2 if %arg2 : !spmd.ptr<global>, i32, f32
    %result, %count = spmd.packed_load %arg0 : !spmd.ptr<global> -> f32
    %3 = spmd.packed_store %arg0, %result if %arg2 : !spmd.ptr<global>, f32
    %4:3 = spmd.aos_to_soa %arg0 align 16 : !spmd.ptr<global> -> f32, f32, f32
    %5 = spmd.dynamic_shared : !spmd.ptr<shared>
    spmd.soa_to_aos %5, %4#2, %4#1, %4#0 : !spmd.ptr<shared>, f32, f32, f32
    spmd.prefetch %arg0 : !spmd.ptr<global>
    %6 = spmd.avg_up unsigned %arg1, %count : i32
    %7 = spmd.add_sat signed %6, %3 : i32
    %8 = spmd.rcp %4#0 fastmath<afn> : f32
    %9 = spmd.clock
    spmd.print "%d: %f\0A", %9, %8 : i64, f32
    spmd.print "done\0A"
    spmd.assert %arg2, "too far"
    return
  }
  func.func private @task(%arg0: !spmd.ptr<global>, %arg1: f32) attributes {spmd.task} {
    %0 = spmd.task_index y : i32
    %1 = spmd.task_count : i32
    %2 = spmd.foreach %arg2 = %0 to %1 iter_args(%arg3 = %arg1) -> (f32) : i32 {
      %3 = arith.addf %arg3, %arg1 : f32
      spmd.yield %3 : f32
    }
    spmd.foreach %arg2 = %0 to %1 : i32 {
      spmd.scatter %arg0[%arg2], %2 : !spmd.ptr<global>, i32, f32
    }
    return
  }
  func.func @tasks(%arg0: !spmd.ptr<global>, %arg1: f32, %arg2: i32) attributes {spmd.kernel} {
    spmd.launch @task[%arg2, %arg2] (%arg0, %arg1) : !spmd.ptr<global>, f32
    spmd.sync
    return
  }
}
