// Rows are merged across blocks, and cut where a test changes its outcome or an index wraps.
//
// RUN: for start in 0 -20 2147483600; do for bound in 7 -3 2147483647 -2147483640; do \
// RUN:   ON="interp host" run %s --kernel=tests --grid=7,2 --block=13,2 zeros:i64:364 $start $bound | grep arg0; \
// RUN:   done; done
// RUN: ON="interp host" run %s --kernel=sees_blocks --grid=100 --block=3 zeros:i32:300 | grep arg0

kernel void tests(global long *out, uint start, int bound) {
  uint u = (uint)get_global_id(0) + start;
  int i = u;
  long bits = (i < bound) | (bound >= i) << 1 | (u > (uint)bound) << 2 | (i == bound) << 3 | ((long)i < 5) << 4;
  out[get_global_id(1) * 91 + get_global_id(0)] = bits + 32 * ((long)i + 3 * (long)u);
}

kernel void sees_blocks(global int *out) { out[get_global_id(0)] = get_group_id(0) * 10 + get_local_id(0); }
