// RUN: ON="interp sim host $GPU" run %s --kernel=range --block=45 zeros:i32:100 -30 70 > got
// RUN: values 0 < got | diff - <(seq -30 69)
// RUN: run %s --kernel=range --block=45 zeros:i32:40 2147483607 2147483647 > got
// RUN: values 0 < got | diff - <(seq 2147483607 2147483646)
// RUN: run %s --kernel=range --block=45 zeros:i32:1 5 -5 2>&1 | grep 'no buffer changed'
// RUN: run %s --kernel=strides --block=45 zeros:i32:10 | FileCheck %s --check-prefix=STRIDES
// RUN: ON="interp sim host $GPU" run %s --kernel=launches --block=45 zeros:i32:12 | FileCheck %s --check-prefix=LAUNCH
// RUN: run %s --kernel=place --grid=1,3 --block=128 zeros:i32:12 | FileCheck %s --check-prefix=GRID

func.func @range(%out: !spmd.ptr<global>, %lower: i32, %upper: i32) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %gang = spmd.gang_id
  %gangs = spmd.gang_count
  %c1 = arith.constant 1 : i32
  %next = arith.addi %gang, %c1 : i32
  %is_last = arith.cmpi eq, %next, %gangs : i32
  scf.if %is_last {
    spmd.foreach %i = %lower to %upper : i32 {
      %at = arith.subi %i, %lower : i32
      spmd.scatter %out[%at], %i : !spmd.ptr<global>, i32, i32
    }
  }
  return
}

// Threads 33, 37 and 41 share the range, so the last round has one lane.
// STRIDES: [546, 546, 546, 546, 546, 546, 546, 546, 546, 2]
func.func @strides(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c10 = arith.constant 10 : i32
  %c33 = arith.constant 33 : i32
  %c35 = arith.constant 35 : i32
  %thread = spmd.thread_id x : i32
  %bits = arith.andi %thread, %c35 : i32
  %takes_part = arith.cmpi eq, %bits, %c33 : i32
  scf.if %takes_part {
    spmd.foreach %i = %c0 to %c10 : i32 {
      %active = spmd.active_mask
      spmd.scatter %out[%i], %active : !spmd.ptr<global>, i32, i32
    }
  }
  return
}

// Each task writes its count and its x, y and z, as decimal digits. From the host, each gang is a task.
// LAUNCH: [12000, 12100, 12010, 12110, 12020, 12120, 12001, 12101, 12011, 12111, 12021, 12121]
// GRID: [12000, 12100, 12200, 12300, 12010, 12110, 12210, 12310, 12020, 12120, 12220, 12320]
func.func @place(%out: !spmd.ptr<global>) attributes {spmd.task, spmd.kernel} {
  %count = spmd.task_count : i32
  %x = spmd.task_index x : i32
  %y = spmd.task_index y : i32
  %z = spmd.task_index z : i32
  %0 = func.call @append(%count, %x) : (i32, i32) -> i32
  %1 = func.call @append(%0, %y) : (i32, i32) -> i32
  %2 = func.call @append(%1, %z) : (i32, i32) -> i32
  %index = spmd.task_index : i32
  spmd.scatter %out[%index], %2 : !spmd.ptr<global>, i32, i32
  return
}

func.func private @append(%number: i32, %digit: i32) -> i32 {
  %ten = arith.constant 10 : i32
  %tens = arith.muli %number, %ten : i32
  %sum = arith.addi %tens, %digit : i32
  return %sum : i32
}

func.func @launches(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %gang = spmd.gang_id
  %is_first = arith.cmpi eq, %gang, %c0 : i32
  scf.if %is_first {
    spmd.launch @place[%c2, %c3, %c2](%out) : !spmd.ptr<global>
    spmd.launch @place[%c2, %c0](%out) : !spmd.ptr<global>
    spmd.sync
  }
  return
}
