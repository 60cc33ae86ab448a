// A compare-exchange that succeeds leaves `expected` alone. Here that is the atomic object itself.
// RUN: expect %s
// run: -cl-std=CL2.0 list:i32:5,6,7 zeros:i32:2
// want: arg0 = [9, 6, 6]
// want: arg1 = [1, 0]
kernel void k(global int *cells, global int *succeeded) {
  succeeded[0] = atomic_compare_exchange_strong((global atomic_int *)cells, cells, 9);
  succeeded[1] = atomic_compare_exchange_strong((global atomic_int *)cells + 1, cells + 2, 9);
}
