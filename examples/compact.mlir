// Stream compaction: copies the positive elements of %in to %out, and adds their number to *count.
// Each gang reserves its room with one atomic, so gangs land in any order, and a gang's elements in theirs.
//
//   kopt run compact.mlir --grid=8 --block=128 zeros:f32:1000 zeros:i32:1 random:f32:1000 1000
func.func @compact(%out: !spmd.ptr<global>, %count: !spmd.ptr<global>, %in: !spmd.ptr<global>, %n: i32)
    attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f32
  %i = spmd.global_id x : i32
  %inside = arith.cmpi slt, %i, %n : i32
  %x = spmd.gather %in[%i] if %inside : !spmd.ptr<global>, i32 -> f32
  %keep = arith.cmpf ogt, %x, %zero : f32
  scf.if %keep {
    // Only the lanes with something to keep are active here.
    %active = spmd.active_mask
    %kept = math.ctpop %active : i32
    %below = spmd.lanes_below
    %is_first = arith.cmpi eq, %below, %c0 : i32
    %reserved = scf.if %is_first -> i32 {
      %old = spmd.atomic add %count, %kept : !spmd.ptr<global>, i32
      scf.yield %old : i32
    } else {
      scf.yield %c0 : i32
    }
    %start = spmd.broadcast %reserved : i32
    %wide = arith.extui %start : i32 to i64
    %size = arith.constant 4 : i64
    %bytes = arith.muli %wide, %size : i64
    %room = spmd.ptradd %out, %bytes : !spmd.ptr<global>
    %written = spmd.packed_store %room, %x : !spmd.ptr<global>, f32
  }
  return
}
