// RUN: ptx %s -cl-std=CL2.0 --plan=plan.json | FileCheck %s

// The sum keeps its tree, and so its bits.
// RUN: launch='-cl-std=CL2.0 --fp=strict --kernel=rows --grid=2 --block=32,3 zeros:f32:6 random:u8:240 40'; \
// RUN:   kopt check %s $launch --entry=$(entry_with 'shuffles between' %s $launch) | grep '^ok'
kernel void rows(global float *out, global const uchar *in, int n) {
  int row = get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
  float sum = 0;
  for (int c = get_sub_group_local_id(); c < n; c += get_sub_group_size()) sum += in[row * n + c] * 0.3f;
  sum = sub_group_reduce_add(sum);
  if (get_sub_group_local_id() == 0) out[row] = sum;
}

// RUN: run_with 'shuffles between' %s -cl-std=CL2.0 --kernel=scans --grid=8 --block=128 zeros:f32:1024 random:f32:1024
kernel void scans(global float *out, global const float *in) {
  float v = in[get_global_id(0)];
  if (sub_group_any(v > 0.98f)) v = sub_group_scan_exclusive_add(v);
  out[get_global_id(0)] = v - sub_group_broadcast(v, 6);
}

// A quotient and a remainder of the id are each the same, or consecutive, in a thread's instances.
// RUN: run_with 'multiple of 4' %s -cl-std=CL2.0 --kernel=divided --grid=2 --block=12 zeros:i32:24 iota:i32:3 iota:i32:8 8 24
// OpenCL C's division by zero gives a value, and only the general entry knows which.
// RUN: run %s -cl-std=CL2.0 --kernel=divided --block=4 zeros:i32:4 iota:i32:4 iota:i32:4 0 4
// CHECK-LABEL: .entry divided__plan1(
// CHECK: ld.global{{.*}}.v4
// CHECK: st.global.v4
kernel void divided(global int *out, global const int *by_row, global const int *by_column, int width, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = 100 * by_row[i / width] + by_column[i % width];
}
