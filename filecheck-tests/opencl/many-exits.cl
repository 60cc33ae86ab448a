// A hundred early exits, in a row and in a loop, keep their values and do not nest that deep.
// RUN: expect %s
// RUN: kopt %s --pipeline=import | not grep '^ \{100\}'
// run: --block=6 list:i32:0,15,16,17,99,100 zeros:i32:6
// want: arg0 = [0, 120, 136, 153, 4950, -4950]
// want: arg1 = [1, 31, 33, 35, 199, 200]
#define B(A, i) A(i) A(i + 1) A(i + 2) A(i + 3) A(i + 4) A(i + 5) A(i + 6) A(i + 7) A(i + 8) A(i + 9)
#define C(A, i) B(A, i) B(A, i + 10) B(A, i + 20) B(A, i + 30) B(A, i + 40)
#define D(A) C(A, 0) C(A, 50)
#define RETURN(i) sum += i; if (*x == i) { *x = sum; return; }
#define CONTINUE(i) if (*x < i + round) continue; ++*count;

void find(global int *x) {
  int sum = 0;
  D(RETURN)
  *x = -sum;
}

kernel void k(global int *xs, global int *counts) {
  global int *x = xs + get_global_id(0), *count = counts + get_global_id(0);
  for (int round = 0; round < 2; round++) {
    D(CONTINUE)
  }
  find(x);
}
