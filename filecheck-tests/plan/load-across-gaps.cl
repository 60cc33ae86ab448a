// RUN: ptx %s --plan=plan.json --remarks 2> remarks | FileCheck %s
// RUN: ! grep 'as `keep_.*across gaps' remarks

// RUN: launch='--kernel=gather --block=8 zeros:i32:8 iota:i32:12 list:i32:2,0,1,1,2,0,0,2 8'; \
// RUN:   run_with 'across gaps' %s $launch | grep -F '[98, 2, 34, 34, 98, 2, 2, 98]'; \
// RUN:   kopt check %s $launch --entry=$(entry_with 'across gaps' %s $launch) | grep '^ok'
// The last point has no fourth field, so the wide load would leave the buffer.
// RUN: launch='--kernel=gather --block=8 zeros:i32:8 iota:i32:11 list:i32:2,0,1,1,2,0,0,2 8'; run %s $launch; \
// RUN:   exits 1 kopt run %s $launch --entry=$(entry_with 'across gaps' %s $launch) | grep 'multiples of 16 bytes'
// CHECK-LABEL: .entry gather__plan1(
// CHECK-COUNT-5: ld.global.nc.v4.b32
kernel void gather(global int *out, global const int *points, global const int *index, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  global const int *p = points + 4 * index[i];
  out[i] = p[0] + p[1] * p[2];
}

// RUN: run_with 'across gaps' %s --kernel=palette --block=8 zeros:u8:8 random:u8:400 random:u8:8 8
kernel void palette(global uchar *out, global const uchar *rgba, global const uchar *index, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = rgba[4 * index[i]] ^ rgba[4 * index[i] + 2];
}

// Another instance may be writing the gap.
kernel void keep_written(global int *points, global const int *index) {
  global int *p = points + 4 * index[get_global_id(0)];
  p[7] = p[0] + p[1] * p[2];
}
