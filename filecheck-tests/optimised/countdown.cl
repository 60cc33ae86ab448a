// A loop that counts down between constants is unrolled, and leaves its counter right.
// RUN: kopt %s --pipeline=spmd-opt | FileCheck %s --implicit-check-not=scf.while --implicit-check-not=scf.for
// RUN: expect %s
// CHECK: func.func @k(
// run: list:i32:1,2,3,4,5 zeros:i32:6
// want: arg1 = [543, 1, 4321, -1, 0, 2]
kernel void k(global const int *digits, global int *out) {
  int i, number = 0;
  for (i = 4; i > 1; i--)
    number = 10 * number + digits[i];
  out[0] = number, out[1] = i, number = 0;
  for (i = 3; i >= 0; i -= 1)
    number = 10 * number + digits[i];
  out[2] = number, out[3] = i, number = 0;
  uint left = 2;
  for (; left > 2; left--)
    number += digits[left];
  out[4] = number, out[5] = left;
}
