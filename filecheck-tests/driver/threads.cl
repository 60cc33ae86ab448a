// With -j the kernels are compiled apart. They still share their variables and libdevice's functions.

// RUN: ptx %s -cl-std=CL2.0 --plan=plan1 --signatures=signatures1 | tee ptx1 | FileCheck %s
// RUN: for n in 2 3; do kopt %s -cl-std=CL2.0 -j$n --plan=plan$n --signatures=signatures$n > ptx$n; \
// RUN:   for file in ptx plan signatures; do cmp ${file}1 $file$n || exit; done; done
// RUN: for kernel in first second third; do \
// RUN:   run %s -cl-std=CL2.0 -j2 --kernel=$kernel --grid=1 --block=4 iota:f64:4 || exit; done

// CHECK:     .global {{.*}} counter
// CHECK:     .entry first(
// CHECK-NOT: .global {{.*}} counter
// CHECK:     .entry third(

// A kernel may have the name that another's specialised entry would take.
// RUN: for n in 1 2; do ptx %s -cl-std=CL2.0 -Dthird=first__plan1 -j$n --plan=plan > clash$n || exit; done; cmp clash1 clash2

// RUN: exits 1 kopt %s -cl-std=CL2.0 -j2 -DLARGE=100000 | FileCheck %s --check-prefix=REFUSED
// REFUSED: threads.cl:{{.*}} error: {{.*}}shared memory

#ifndef LARGE
#define LARGE 4
#endif

global int counter = 5;
constant double table[4] = {1e30, 2, 3, 4};

kernel void first(global double *x) {
  int i = get_global_id(0);
  x[i] = sin(table[i]) + counter;
}

kernel void second(global double *x) {
  local double all[LARGE];
  int i = get_local_id(0);
  all[i] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = cos(all[3 - i] * table[i]);
  if (i == 0)
    printf("second %d\n", counter);
}

kernel void third(global double *x) {
  if (x[get_global_id(0)] == 1)
    printf("third %f\n", table[atomic_inc(&counter) % 4]);
}
