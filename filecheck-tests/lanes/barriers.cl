// RUN: for machine in interp sim; do for kernel in in_a_gang uneven_loop before_a_vote; do \
// RUN:   exits 1 kopt run -cl-std=CL2.0 %s --on=$machine --kernel=$kernel --block=64 zeros:i32:64; done \
// RUN:   | FileCheck %s; done
// RUN: exits 1 kopt run -cl-std=CL2.0 %s --on=interp --kernel=by_gang --block=64 zeros:i32:64 \
// RUN:   | FileCheck %s --check-prefix=GANG
// RUN: ON="interp sim host $GPU" run -cl-std=CL2.0 %s --kernel=finished --block=96 zeros:i32:45 45 > got
// RUN: values 0 < got | diff - <(seq 44 -1 0)

// A GPU lets two such barriers meet, and OpenCL does not.
kernel void by_gang(global int *out) {
  int i = get_local_id(0);
  if (i < 32) {
    // GANG: barriers.cl:[[@LINE+1]]:{{.*}} error: {{.*}}barrier
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = 1;
  } else {
    out[i] = 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

kernel void in_a_gang(global int *out) {
  int i = get_local_id(0);
  // CHECK: barriers.cl:[[@LINE+1]]:{{.*}} error: {{.*}}barrier
  if (i % 2) barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void uneven_loop(global int *out) {
  int i = get_local_id(0);
  // CHECK: barriers.cl:[[@LINE+1]]:{{.*}} error: {{.*}}barrier
  for (int k = 0; k <= i % 3; k++) barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
}

// The lanes that skip it cannot finish, since they wait for the others.
kernel void before_a_vote(global int *out) {
  int i = get_local_id(0);
  // CHECK: barriers.cl:{{[0-9]+:[0-9]+}}: error: {{.*}}barrier
  if (i % 2) barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = sub_group_any(i == 5);
}

// Instances that have finished count as arrived.
kernel void finished(global int *out, int n) {
  local int tile[96];
  int i = get_local_id(0);
  if (i >= n) return;
  tile[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[n - 1 - i];
}
