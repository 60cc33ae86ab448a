// A sub-group barrier of the device's scope is a fence of that scope.
// RUN: expect %s
// compile: -cl-std=CL2.0
// has: membar\.gl|fence\S*\.gpu
kernel void k(global int *data, global atomic_int *flag) {
  data[get_local_id(0)] = 1;
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  atomic_store_explicit(flag, 1, memory_order_relaxed, memory_scope_device);
}
