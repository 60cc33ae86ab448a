// The bounds check covers all that the kernel does only while `%debug` is 0, so an entry whose tiles round up must
// require that too.
// RUN: kopt %s --pipeline=spmd-opt --plan=plan.json | grep 'kind = "covers"' > tiled
// RUN: grep '{kind = "equal", parameter = 4 : i64, value = 0 : i64}' tiled | cmp - tiled

!ptr = !spmd.ptr<global>

func.func @turn(%out: !ptr, %in: !ptr, %w: i32, %h: i32, %debug: i32 {plan.likely = 0 : i32}, %marks: !ptr)
    attributes {spmd.kernel} {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i64
  %x = spmd.global_id x : i32
  %y = spmd.global_id y : i32
  %in_x = arith.cmpi slt, %x, %w : i32
  %in_y = arith.cmpi slt, %y, %h : i32
  %inside = arith.andi %in_x, %in_y : i1
  %row = arith.muli %y, %w : i32
  %along = arith.addi %row, %x : i32
  %wide = arith.extsi %along : i32 to i64
  %bytes = arith.muli %wide, %c4 : i64
  %is_debugging = arith.cmpi ne, %debug, %c0 : i32
  scf.if %is_debugging {
    %mark = spmd.ptradd %marks, %bytes : !ptr
    spmd.store %mark, %x : !ptr, i32
  }
  scf.if %inside {
    %from = spmd.ptradd %in, %bytes : !ptr
    %value = spmd.load %from : !ptr -> i32
    %column = arith.muli %x, %h : i32
    %down = arith.addi %column, %y : i32
    %far = arith.extsi %down : i32 to i64
    %offset = arith.muli %far, %c4 : i64
    %to = spmd.ptradd %out, %offset : !ptr
    spmd.store %to, %value : !ptr, i32
  }
  return
}
