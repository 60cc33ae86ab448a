// A half that is undefined stays so through operations on its pair, and does not spoil the other.
// RUN: kopt check %s --block=16 zeros:f16:2 | grep '^ok'
// RUN: exits 1 kopt run %s --on=interp --block=16 zeros:f16:2 | FileCheck %s
func.func @k(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %one = arith.constant 1.0 : f16
  %far = arith.constant 16 : i32
  %absent = spmd.shuffle xor %one, %far : f16
  %pair = spmd.pack %absent, %one : f16
  %sum = spmd.f16x2 add %pair, %pair : i32, i32
  %low = spmd.low_half %sum : f16
  %high = spmd.high_half %sum : f16
  %id = spmd.thread_id x : i64
  %zero = arith.constant 0 : i64
  %is_first = arith.cmpi eq, %id, %zero : i64
  scf.if %is_first {
    %size = arith.constant 2 : i64
    %next = spmd.ptradd %out, %size : !spmd.ptr<global>
    spmd.store %next, %high : !spmd.ptr<global>, f16
    // CHECK: :[[@LINE+1]]:5: error: {{.*}}an undefined value is stored; it comes from a read of an inactive lane
    spmd.store %out, %low : !spmd.ptr<global>, f16
  }
  return
}
