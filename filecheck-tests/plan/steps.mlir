// Each of the planner's passes has a dump.
// RUN: ptx %s --plan=plan.json --dump-dir=dumps > whole.ptx
// RUN: ls dumps | FileCheck %s --check-prefix=DUMPS
// DUMPS: plan-search.mlir
// DUMPS-NEXT: plan-fold.mlir
// DUMPS-NEXT: plan-shuffle-trees.mlir
// DUMPS-NEXT: plan-accumulate.mlir
// DUMPS: plan-regroup.mlir
// DUMPS: plan-coarsen.mlir
// DUMPS: plan-launch-bounds.mlir
// DUMPS: plan-reuse.mlir
// DUMPS: spmd-plan.mlir

// Each dump resumes to the same PTX and the same plan.
// RUN: for dump in dumps/*-plan*.mlir; do \
// RUN:   kopt $dump --start-after=$(basename $dump .mlir) --plan=again.json | cmp - whole.ptx; \
// RUN:   cmp plan.json again.json; done

// Alone, `spmd-plan` runs all the others, and leaves no draft.
// RUN: kopt %s --spmd-plan | FileCheck %s --implicit-check-not=plan.draft --implicit-check-not=plan.searched
// CHECK: func.func @number__plan1(
// CHECK-SAME: instances = [4, 1, 1], regroup = false
// CHECK-COUNT-4: spmd.store

// `kopt check` runs the entry after each. The kernel reads its thread id, so a recipe with another block is wrong.
// RUN: kopt check %s --grid=2 --block=128 zeros:i32:256 | grep 'and of number__plan1$'
// RUN: sed 's/\[4, 1, 1\], regroup = false/[4, 1, 1], regroup = false, tile = [64, 1, 1]/' dumps/*-plan-search.mlir > wrong.mlir
// RUN: exits 1 kopt check wrong.mlir --start-after=plan-search --entry=number__plan1 --grid=2 --block=128 zeros:i32:256 \
// RUN:   | FileCheck %s --check-prefix=BLAME
// BLAME: the pass plan-regroup, in number__plan1, changes a result

// An edited dump is refused if its recipe makes no sense.
// RUN: sed 's/instances = \[4, 1, 1\]/instances = [3, 1, 1]/' dumps/*-plan-search.mlir \
// RUN:   | exits 1 kopt --start-after=plan-search | grep "'plan.draft' is malformed"

func.func @number(%out: !spmd.ptr<global>) attributes {spmd.kernel} {
  %c4 = arith.constant 4 : i64
  %id = spmd.global_id x : i64
  %bytes = arith.muli %id, %c4 : i64
  %p = spmd.ptradd %out, %bytes : !spmd.ptr<global>
  %thread = spmd.thread_id x : i32
  spmd.store %p, %thread : !spmd.ptr<global>, i32
  return
}
