// The library's operations print as they are written, parse again, and reach PTX.
// RUN: kopt --pipeline=import %s | kopt --pipeline=import | FileCheck %s
// RUN: kopt --pipeline=spmd-to-simt %s | ptx > /dev/null
// RUN: ptx --chip=sm_90 %s > /dev/null

// CHECK-LABEL: func.func @lanes
// CHECK: spmd.count_below %{{.*}}
// CHECK: spmd.broadcast %arg1 : f32
// CHECK: spmd.broadcast %arg1, %{{.*}} : f32
// CHECK: spmd.shuffle2 %arg0, %arg0, %{{.*}} : !spmd.ptr<global>
// CHECK: spmd.reduce maximum %{{.*}} cluster 4 stride 2 : f32
// CHECK: spmd.exclusive_scan mul %{{.*}} : f32
func.func @lanes(%p: !spmd.ptr<global>, %x: f32, %c: i1) attributes {spmd.kernel} {
  %gang = spmd.gang_id
  %gangs = spmd.gang_count
  %active = spmd.active_mask
  %lower = spmd.lanes_below
  %none = spmd.none %c
  %n = spmd.count_below %c
  %first = spmd.broadcast %x : f32
  %chosen = spmd.broadcast %x, %n : f32
  %taken = spmd.extract %x, %n : f32
  %put = spmd.insert %x, %n, %first : f32
  %turned = spmd.rotate %put, %gang : f32
  %slid = spmd.shift %turned, %gangs : f32
  %either = spmd.shuffle2 %p, %p, %n : !spmd.ptr<global>
  %most = spmd.reduce maximum %slid cluster 4 stride 2 : f32
  %before = spmd.exclusive_scan mul %most : f32
  %upto = spmd.inclusive_scan add %before : f32
  %same = spmd.all_equal %upto : f32
  %peers = spmd.match %either : !spmd.ptr<global>
  return
}

// CHECK-LABEL: func.func @memory
// CHECK: spmd.load %arg0 read_only : !spmd.ptr<global> -> f32
// CHECK: spmd.masked_load %arg0 if %arg2 else %{{.*}} : !spmd.ptr<global> -> f32
// CHECK: spmd.gather %arg0[%arg1] : !spmd.ptr<global>, i32 -> f32
// CHECK: spmd.scatter %arg0[%arg1], %{{.*}} if %arg2 : !spmd.ptr<global>, i32, f32
// CHECK: spmd.aos_to_soa %arg0 align 16 : !spmd.ptr<global> -> f32, f32, f32
// CHECK: spmd.avg_up unsigned %arg1, %{{.*}} : i32
// CHECK: spmd.print "%d: %f\0A", %{{.*}}, %{{.*}} : i64, f32
// CHECK: spmd.assert %arg2, "too far"
func.func @memory(%p: !spmd.ptr<global>, %i: i32, %c: i1) attributes {spmd.kernel} {
  %fixed = spmd.load %p read_only : !spmd.ptr<global> -> f32
  %a = spmd.masked_load %p if %c else %fixed : !spmd.ptr<global> -> f32
  spmd.masked_store %p, %a if %c : !spmd.ptr<global>, f32
  %b = spmd.gather %p[%i] : !spmd.ptr<global>, i32 -> f32
  spmd.scatter %p[%i], %b if %c : !spmd.ptr<global>, i32, f32
  %next, %read = spmd.packed_load %p : !spmd.ptr<global> -> f32
  %written = spmd.packed_store %p, %next if %c : !spmd.ptr<global>, f32
  %x, %y, %z = spmd.aos_to_soa %p align 16 : !spmd.ptr<global> -> f32, f32, f32
  %scratch = spmd.dynamic_shared : !spmd.ptr<shared>
  spmd.soa_to_aos %scratch, %z, %y, %x : !spmd.ptr<shared>, f32, f32, f32
  spmd.prefetch %p : !spmd.ptr<global>
  %mean = spmd.avg_up unsigned %i, %read : i32
  %sum = spmd.add_sat signed %mean, %written : i32
  %inverse = spmd.rcp %x fastmath<afn> : f32
  %now = spmd.clock
  spmd.print "%d: %f\n", %now, %inverse : i64, f32
  spmd.print "done\n"
  spmd.assert %c, "too far"
  return
}

// CHECK-LABEL: func.func private @task
// CHECK: spmd.task_index y : i32
// CHECK: spmd.task_count : i32
// CHECK: spmd.foreach %{{.*}} = %{{.*}} to %{{.*}} iter_args(%{{.*}} = %arg1) -> (f32) : i32 {
// CHECK: spmd.yield %{{.*}} : f32
// CHECK: spmd.foreach %{{.*}} = %{{.*}} to %{{.*}} : i32 {
// CHECK-NEXT: spmd.scatter
// CHECK-NEXT: }
func.func private @task(%p: !spmd.ptr<global>, %x: f32) attributes {spmd.task} {
  %row = spmd.task_index y : i32
  %all = spmd.task_count : i32
  %part = spmd.foreach %i = %row to %all iter_args(%sum = %x) -> (f32) : i32 {
    %next = arith.addf %sum, %x : f32
    spmd.yield %next : f32
  }
  spmd.foreach %i = %row to %all : i32 {
    spmd.scatter %p[%i], %part : !spmd.ptr<global>, i32, f32
  }
  return
}

// CHECK: spmd.launch @task[%arg2, %arg2] (%arg0, %arg1) : !spmd.ptr<global>, f32
func.func @tasks(%p: !spmd.ptr<global>, %x: f32, %n: i32) attributes {spmd.kernel} {
  spmd.launch @task[%n, %n](%p, %x) : !spmd.ptr<global>, f32
  spmd.sync
  return
}
