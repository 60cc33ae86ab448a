// The Mandelbrot set, from -2 - i to 1 + i: how many steps each point takes to escape, up to %limit.
// Each gang of the grid takes a band of rows, and launches a task for each of them.
//
//   kopt run mandelbrot.mlir --grid=2 --block=128 zeros:i32:3000 75 40 100

func.func private @escape(%re: f32, %im: f32, %limit: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %four = arith.constant 4.0 : f32
  %end:4 = scf.while (%steps = %c0, %x = %re, %y = %im) : (i32, f32, f32) -> (i32, f32, f32, f32) {
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %size = arith.addf %xx, %yy : f32
    %difference = arith.subf %xx, %yy : f32
    %is_near = arith.cmpf ole, %size, %four : f32
    %has_time = arith.cmpi slt, %steps, %limit : i32
    %goes_on = arith.andi %is_near, %has_time : i1
    scf.condition(%goes_on) %steps, %x, %y, %difference : i32, f32, f32, f32
  } do {
  ^bb0(%steps: i32, %x: f32, %y: f32, %difference: f32):
    %xy = arith.mulf %x, %y : f32
    %twice = arith.addf %xy, %xy : f32
    %next_x = arith.addf %difference, %re : f32
    %next_y = arith.addf %twice, %im : f32
    %more = arith.addi %steps, %c1 : i32
    scf.yield %more, %next_x, %next_y : i32, f32, f32
  }
  return %end#0 : i32
}

// %low + %span * %i / %n
func.func private @between(%low: f32, %span: f32, %i: i32, %n: i32) -> f32 {
  %steps = arith.sitofp %i : i32 to f32
  %all = arith.sitofp %n : i32 to f32
  %fraction = arith.divf %steps, %all : f32
  %way = arith.mulf %span, %fraction : f32
  %point = arith.addf %low, %way : f32
  return %point : f32
}

func.func private @row(%out: !spmd.ptr<global>, %first: i32, %width: i32, %height: i32, %limit: i32)
    attributes {spmd.task} {
  %c0 = arith.constant 0 : i32
  %left = arith.constant -2.0 : f32
  %across = arith.constant 3.0 : f32
  %bottom = arith.constant -1.0 : f32
  %up = arith.constant 2.0 : f32
  %task = spmd.task_index : i32
  %row = arith.addi %first, %task : i32
  %im = func.call @between(%bottom, %up, %row, %height) : (f32, f32, i32, i32) -> f32
  %start = arith.muli %row, %width : i32
  spmd.foreach %column = %c0 to %width : i32 {
    %re = func.call @between(%left, %across, %column, %width) : (f32, f32, i32, i32) -> f32
    %steps = func.call @escape(%re, %im, %limit) : (f32, f32, i32) -> i32
    %i = arith.addi %start, %column : i32
    spmd.scatter %out[%i], %steps : !spmd.ptr<global>, i32, i32
  }
  return
}

func.func @mandelbrot(%out: !spmd.ptr<global>, %width: i32, %height: i32, %limit: i32) attributes {spmd.kernel} {
  %band = spmd.task_index : i32
  %bands = spmd.task_count : i32
  %most = arith.ceildivsi %height, %bands : i32
  %first = arith.muli %band, %most : i32
  %rest = arith.subi %height, %first : i32
  %rows = arith.minsi %most, %rest : i32
  spmd.launch @row[%rows](%out, %first, %width, %height, %limit) : !spmd.ptr<global>, i32, i32, i32, i32
  spmd.sync
  return
}
