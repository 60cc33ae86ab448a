// A program-scope constant may hold the address of another.
// RUN: ptx %s > /dev/null
// RUN: run %s --grid=2 --block=2 1 | FileCheck %s
// CHECK-COUNT-4: two 30 2.5

typedef struct { char tag; constant int *numbers; float3 weights; } Entry;

constant int numbers[] = {10, 20, 30};
constant Entry entries[] = {{1, numbers, (float3)0}, {2, &numbers[1], (float3)(1.5f, 2.5f, 3.5f)}};
constant char *constant names[] = {"one", "two"};

kernel void constants(int i) { printf("%s %d %g\n", names[i], entries[i].numbers[i], entries[i].weights.y); }
