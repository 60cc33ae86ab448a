// RUN: ptx %s > /dev/null
// RUN: run %s --grid=1 --block=1 1 | FileCheck %s --match-full-lines --strict-whitespace

kernel void print(int one) {
  //      CHECK:100% plain
  printf("");
  printf("100%% plain\n");
  // CHECK-NEXT:[   -1] [1    ] [0x00ff] [-1] [18446744073709551615] [A]
  printf("[%5d] [%-5u] [%#06x] [%hhd] [%lu] [%c]\n", -one, one, 255 * one, (char)(255 * one), -(ulong)one, 64 + one);
  // CHECK-NEXT:1.50 1.000e+10 größe
  printf("%.2f %.3e %s\n", 1.5f * one, 1e10 * one, "größe");
  // CHECK-NEXT:1.0,2.0,3.0 ff,1
  printf("%.1v3hlf %v2hhx\n", (float3)(one, 2, 3), (char2)(-one, one));
  // These are more values than one call of CUDA's printf takes.
  // CHECK-NEXT:{{(1,){15}1 (2,){15}2 (3,){15}3}}
  printf("%v16hld %v16hld %v16hld\n", (int16)one, (int16)2, (int16)3);
  // CHECK-NEXT:odd 1
  // CHECK-NEXT:0
  int status = one & 1 ? printf("odd %d\n", one) : printf("even %d\n", one);
  printf("%d\n", status);
}
