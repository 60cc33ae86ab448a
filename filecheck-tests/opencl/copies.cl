// Twelve elements among five work-items, there densely and back with a stride.
// RUN: ptx %s > /dev/null
// RUN: run %s --grid=1 --block=5 zeros:i32:48 iota:i32:24 | FileCheck %s
// CHECK: 0,1,0,0,2,3,0,0 22,23

kernel void copies(global int2 *out, global const int2 *in) {
  local int2 tile[12];
  event_t event = async_work_group_copy(tile, in, 12, 0);
  wait_group_events(1, &event);
  event = async_work_group_strided_copy(out, tile, 12, 2, 0);
  wait_group_events(1, &event);
  if (get_local_id(0) == 0) printf("%v8hld %v2hld\n", vload8(0, (global int *)out), out[22]);
}
