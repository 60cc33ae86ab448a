// Some of a loop's addresses are the same in each iteration, and are still worked out inside it.

// RUN: kopt check %s --chip=sm_75 --grid=1,1,1 --block=4,1,1 0 -6 iota:i64:17 same:2+8 iota:i64:4 iota:i32:4
func.func @random(%v2: i32, %v7: i32, %buffer2: !spmd.ptr<global>, %p3: !spmd.ptr<global>, %p4: !spmd.ptr<global>, %p5: !spmd.ptr<global>) attributes {spmd.kernel} {
  %v0 = spmd.global_id x : i32
  %v1 = arith.constant 2 : i32
  %v3 = arith.constant 1 : i32
  %v4 = scf.for %v6 = %v2 to %v1 step %v3 iter_args(%v8 = %v7) -> (i32) : i32 {
    %v9 = arith.constant 4 : i32
    %v10 = arith.muli %v0, %v9 : i32
    %v11 = arith.constant 2 : i32
    %v12 = arith.addi %v10, %v11 : i32
    %v13 = arith.extui %v12 : i32 to i64
    %v14 = arith.constant 8 : i64
    %v15 = arith.muli %v13, %v14 : i64
    %v16 = spmd.ptradd %p3, %v15 : !spmd.ptr<global>
    %v17 = arith.extsi %v0 : i32 to i64
    %v18 = arith.constant 8 : i64
    %v19 = arith.muli %v17, %v18 : i64
    %v20 = spmd.ptradd %p4, %v19 : !spmd.ptr<global>
    %v21 = spmd.load %v20 : !spmd.ptr<global> -> i64
    spmd.store %v16, %v21 : !spmd.ptr<global>, i64
    %v22 = arith.constant 4 : i32
    %v23 = arith.muli %v0, %v22 : i32
    %v24 = arith.constant 3 : i32
    %v25 = arith.addi %v23, %v24 : i32
    %v26 = arith.extsi %v25 : i32 to i64
    %v27 = arith.constant 8 : i64
    %v28 = arith.muli %v26, %v27 : i64
    %v29 = spmd.ptradd %p3, %v28 : !spmd.ptr<global>
    spmd.store %v29, %v21 : !spmd.ptr<global>, i64
    %v30 = arith.constant 4 : i32
    %v31 = arith.muli %v0, %v30 : i32
    %v32 = arith.extsi %v31 : i32 to i64
    %v33 = arith.constant 8 : i64
    %v34 = arith.muli %v32, %v33 : i64
    %v35 = spmd.ptradd %p3, %v34 : !spmd.ptr<global>
    spmd.store %v35, %v21 : !spmd.ptr<global>, i64
    %v36 = arith.constant 4 : i32
    %v37 = arith.muli %v0, %v36 : i32
    %v38 = arith.constant 1 : i32
    %v39 = arith.addi %v37, %v38 : i32
    %v40 = arith.extui %v39 : i32 to i64
    %v41 = arith.constant 8 : i64
    %v42 = arith.muli %v40, %v41 : i64
    %v43 = spmd.ptradd %p3, %v42 : !spmd.ptr<global>
    spmd.store %v43, %v21 : !spmd.ptr<global>, i64
    %v44 = arith.constant 4 : i32
    %v45 = arith.muli %v0, %v44 : i32
    %v46 = arith.constant 2 : i32
    %v47 = arith.addi %v45, %v46 : i32
    %v48 = arith.extsi %v47 : i32 to i64
    %v49 = arith.constant 8 : i64
    %v50 = arith.muli %v48, %v49 : i64
    %v51 = spmd.ptradd %p3, %v50 : !spmd.ptr<global>
    spmd.store %v51, %v21 : !spmd.ptr<global>, i64
    %v52 = arith.constant 4 : i32
    %v53 = arith.muli %v0, %v52 : i32
    %v54 = arith.constant 3 : i32
    %v55 = arith.addi %v53, %v54 : i32
    %v56 = arith.extsi %v55 : i32 to i64
    %v57 = arith.constant 8 : i64
    %v58 = arith.muli %v56, %v57 : i64
    %v59 = spmd.ptradd %p3, %v58 : !spmd.ptr<global>
    spmd.store %v59, %v21 : !spmd.ptr<global>, i64
    %v60 = arith.addi %v8, %v8 : i32
    scf.yield %v60 : i32
  }
  %v61 = arith.extsi %v0 : i32 to i64
  %v62 = arith.constant 4 : i64
  %v63 = arith.muli %v61, %v62 : i64
  %v64 = spmd.ptradd %p5, %v63 : !spmd.ptr<global>
  spmd.store %v64, %v4 : !spmd.ptr<global>, i32
  return
}
