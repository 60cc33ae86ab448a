// RUN: ptx %s -cl-std=CL2.0 > /dev/null
// RUN: run %s -cl-std=CL2.0 --grid=1 --block=1 iota:i32:4 | FileCheck %s
// CHECK: 2 7 100 010 001

int spaces(int *p) { return 100 * !!to_global(p) + 10 * !!to_local(p) + !!to_private(p); }

kernel void generic_pointers(global int *numbers) {
  local int tile[2];
  int own[2];
  own[numbers[1]] = 7;
  printf("%d %d %03d %03d %03d\n", *to_global((int *)numbers + 2), *to_private(own + numbers[1]), spaces(numbers),
         spaces(tile + 1), spaces(own));
}
