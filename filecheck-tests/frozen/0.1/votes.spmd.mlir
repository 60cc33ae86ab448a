module attributes {spmd.chip = "sm_80"} {
  func.func @votes(%p: !spmd.ptr<global>, %c: i1, %x: i64) attributes {spmd.kernel} {
    %id = spmd.thread_id x : i64
    %own = arith.cmpi ult, %id, %x : i64
    %all = spmd.all %own
    %any = spmd.any %own
    %ballot = spmd.ballot %own
    %blocks = spmd.grid_dim x : i32
    %match = spmd.match %id : i64
    %equal = spmd.all_equal %id : i64
    %mean = spmd.avg_down signed %ballot, %blocks : i32
    %rest = spmd.sub_sat unsigned %mean, %match : i32
    %first = arith.select %all, %rest, %mean : i32
    %second = arith.select %any, %first, %ballot : i32
    %third = arith.select %equal, %blocks, %second : i32
    spmd.store %p, %third : !spmd.ptr<global>, i32
    return
  }
}
