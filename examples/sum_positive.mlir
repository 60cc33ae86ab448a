// An spmd kernel: adds the positive elements of an array to *total, with one atomic for each gang.
func.func @sum_positive(%total: !spmd.ptr<global>, %in: !spmd.ptr<global>, %n: i64) attributes {spmd.kernel} {
  %i = spmd.global_id x : i64
  %inside = arith.cmpi slt, %i, %n : i64
  scf.if %inside {
    %size = arith.constant 4 : i64
    %offset = arith.muli %i, %size : i64
    %address = spmd.ptradd %in, %offset : !spmd.ptr<global>
    %x = spmd.load %address : !spmd.ptr<global> -> f32
    %zero = arith.constant 0.0 : f32
    %positive = arith.cmpf ogt, %x, %zero : f32
    scf.if %positive {
      // Only the lanes that came this way take part.
      %sum = spmd.reduce add %x : f32
      %active = spmd.ballot %positive
      %first = math.cttz %active : i32
      %lane = spmd.lane_id
      %is_first = arith.cmpi eq, %lane, %first : i32
      scf.if %is_first {
        %old = spmd.atomic add %total, %sum : !spmd.ptr<global>, f32
      }
    }
  }
  return
}
