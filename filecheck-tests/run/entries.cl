// `--entry` launches the entry that it names, which also says which kernel is meant.
// RUN: ON="sim $GPU" run %s --entry=add__plan1 --block=8 zeros:i32:8 iota:i32:8 8 --stats=stats.json \
// RUN:   | grep -F '[1, 2, 3, 4, 5, 6, 7, 8]'
// RUN: grep -F '"entry":"add__plan1","grid":[1,1,1],"block":[2,1,1]' stats.json
// RUN: kopt run %s --on=sim --entry=add --block=8 zeros:i32:8 iota:i32:8 8 --dry-run | grep -F '"entry":"add",'
// RUN: kopt check %s --kernel=add --entry=add__plan2 --block=8 zeros:i32:8 iota:i32:8 8 | grep 'and of add__plan2$'

// A refusal names the requirement that fails.
// RUN: for launch in 'zeros:i32:8 iota:i32:8 7' 'same:1+4 iota:i32:9 8' '--block=7 zeros:i32:8 iota:i32:8 8'; do \
// RUN:   exits 1 kopt run %s --on=sim --entry=add__plan1 --block=8 $launch; done | FileCheck %s --check-prefix=UNFIT
// UNFIT: the entry 'add__plan1' does not fit this launch: parameter 2 must be a multiple of 4
// UNFIT: the entry 'add__plan1' does not fit this launch: parameter 0 must be aligned to 16 bytes
// UNFIT: the entry 'add__plan1' does not fit this launch: {{.*}} divide into threads of 4,1,1 instances
// RUN: exits 1 kopt run %s --on=sim --entry=sums__plan1 --block=32 iota:i32:64 same:0 32 2 \
// RUN:   | grep 'parameters 0 and 1 must not overlap'
// RUN: exits 1 kopt check %s --kernel=add --entry=add__plan1 --block=8 zeros:i32:8 iota:i32:8 7 | grep 'multiple of 4'
// RUN: exits 1 kopt run %s --on=sim --kernel=add --entry=sums__plan1 zeros:i32:1 iota:i32:1 1 \
// RUN:   | grep "'add' has no entry 'sums__plan1'; its entries are add, add__plan1, add__plan2"
// RUN: exits 2 kopt run %s --entry=add__plan1 --no-plan zeros:i32:1 iota:i32:1 1

// 16 blocks in place of 64 gain on one multiprocessor, and not on 132. With no size, any launch counts as large.
// RUN: for size in --multiprocessors={1,132} ''; do for stop in --dry-run --stats=/dev/stdout; do \
// RUN:   kopt run %s --on=sim --kernel=add $size $stop --grid=64 --block=256 zeros:i32:16384 iota:i32:16384 16384; \
// RUN:   done; done | FileCheck %s --check-prefix=SIZE
// SIZE-COUNT-2: "entry":"add__plan1","grid":[16,1,1]
// SIZE-COUNT-2: "entry":"add","grid":[64,1,1]
// SIZE-COUNT-2: "entry":"add__plan1","grid":[16,1,1]
// RUN: kopt run %s --on=sim --kernel=add --dry-run --block=256 zeros:i32:256 iota:i32:256 256 | grep -F '"entry":"add__plan1"'

kernel void add(global int *out, global const int *in, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = in[i] + 1;
}

kernel void sums(global int *out, global const int *in, int w, int h) {
  int x = get_global_id(0);
  for (int y = 0; y < h; y++) out[x] += in[y * w + x];
}
