// RUN: ON="interp sim host $GPU" run %s --kernel=prints --block=45 -3 0.5 | FileCheck %s --check-prefix=PRINT
// RUN: ON="interp sim host $GPU" run %s --kernel=asserts --block=45 45
// RUN: for machine in interp sim host; do \
// RUN:   exits 1 kopt run %s --on=$machine --kernel=asserts --block=45 44 | FileCheck %s --check-prefix=ASSERT; \
// RUN:   exits 1 kopt run %s --on=$machine --kernel=aborts | FileCheck %s --check-prefix=ABORT; done
// RUN: ON="interp sim host $GPU" run %s --kernel=clocks zeros:i32:1 | grep -F '[1]'
// RUN: for kernel in inactive bounds; do \
// RUN:   exits 1 kopt run %s --on=interp --kernel=$kernel --block=13 zeros:i32:13; done | FileCheck %s

// PRINT: 40: -3, fffffffffffffffd, 0.50%
// PRINT-NOT: {{.}}
func.func @prints(%byte: i8, %half: f16) attributes {spmd.kernel} {
  %c40 = arith.constant 40 : i32
  %thread = spmd.thread_id x : i32
  %is_it = arith.cmpi eq, %thread, %c40 : i32
  scf.if %is_it {
    %wide = arith.extsi %byte : i8 to i64
    spmd.print "%u: %d, %x, %.2f%%\n", %thread, %byte, %wide, %half : i32, i8, i64, f16
  }
  return
}

func.func @asserts(%n: i32) attributes {spmd.kernel} {
  %thread = spmd.thread_id x : i32
  %inside = arith.cmpi slt, %thread, %n : i32
  // ASSERT: debugging.mlir:[[@LINE+1]]:{{.*}}too many threads
  spmd.assert %inside, "too many threads"
  return
}

func.func @aborts() attributes {spmd.kernel} {
  // ABORT: debugging.mlir:[[@LINE+1]]:{{.*}}error
  spmd.abort
  return
}

func.func @clocks(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %before = spmd.clock
  spmd.prefetch %out : !spmd.ptr<global>
  %after = spmd.clock
  %has_risen = arith.cmpi ult, %before, %after : i64
  %word = arith.extui %has_risen : i1 to i32
  spmd.store %out, %word : !spmd.ptr<global>, i32
  return
}

func.func @inactive(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c1 = arith.constant 1 : i32
  %lane = spmd.lane_id
  %next = spmd.rotate %lane, %c1 : i32
  // CHECK: debugging.mlir:[[@LINE+1]]:{{.*}} an inactive lane at {{.*}}:[[@LINE-1]], in thread (12,0,0)
  spmd.scatter %out[%lane], %next : !spmd.ptr<global>, i32, i32
  return
}

func.func @bounds(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %lane = spmd.lane_id
  // CHECK: debugging.mlir:[[@LINE+1]]:{{.*}} must be the same in all active lanes
  spmd.foreach %i = %c0 to %lane : i32 {
    spmd.scatter %out[%i], %i : !spmd.ptr<global>, i32, i32
  }
  return
}
