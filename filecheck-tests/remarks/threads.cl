// RUN: kopt --pipeline=spmd-opt --remarks %s -o /dev/null 2> remarks
// RUN: FileCheck %s --input-file=remarks --implicit-check-not=divergent --implicit-check-not=uncoalesced \
// RUN:   --implicit-check-not=one-thread

// Bounds, one chosen thread and what all threads load alike part few warps or none.
kernel void quiet(global int *out, global const int *flag, int n) {
  int i = get_global_id(0);
  if (i == 0 && *flag) out[n] = 1;
  for (int j = i; j < n; j += get_global_size(0)) out[j] = 2;
}

kernel void on_data(global int *data) {
  int i = get_global_id(0);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} divergent branch
  if (data[i] < 0) data[i] = 0;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} divergent loop
  for (int j = 0; j < i % 7; j++) atomic_inc(data + j);
}

kernel void guarded_barrier(int n) {
  if (get_local_id(0) < n)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} divergent barrier: the threads of a block may diverge at the branch at line [[@LINE-1]]
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void strided(global int *out, global const int *in, int pitch) {
  int i = get_global_id(0);
  // CHECK-DAG: :[[@LINE+2]]:{{.*}} uncoalesced access: neighbouring threads are an unknown distance apart in `in`
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} uncoalesced access: neighbouring threads are 64 bytes apart in `out`
  out[16 * i] = in[i * pitch];
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} one-thread blocks
kernel void by_block(global int *out) { out[get_group_id(0)] = 1; }
