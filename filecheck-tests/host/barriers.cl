// RUN: ON="interp host" run %s --kernel=sum --grid=5 --block=64 zeros:i32:5 iota:i32:320 local:256 | FileCheck %s
// RUN: ON="interp host" run %s --kernel=turn --grid=2,3 --block=3,5,2 zeros:i32:180 7 | grep arg0

// CHECK: [2016, 6112, 10208, 14304, 18400]
kernel void sum(global int *out, global const int *in, local int *part) {
  int i = get_local_id(0);
  part[i] = in[get_global_id(0)];
  for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) part[i] += part[i + step];
  }
  if (i == 0) out[get_group_id(0)] = part[0];
}

// A private array lives through the barriers.
kernel void turn(global int *out, int rounds) {
  local int ring[30];
  int seen[8], i = (get_local_id(2) * 5 + get_local_id(1)) * 3 + get_local_id(0);
  int block = get_group_id(1) * 2 + get_group_id(0), held = i * block;
  for (int k = 0; k < rounds; k++) {
    ring[i] = seen[k] = held;
    barrier(CLK_LOCAL_MEM_FENCE);
    held = ring[(i + 7) % 30] + k;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[block * 30 + i] = held + seen[i % rounds];
}
