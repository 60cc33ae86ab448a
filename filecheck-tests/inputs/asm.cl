// NVIDIA's OpenCL takes `asm`, and any OpenCL takes -w.
// RUN: expect %s
// run: -w zeros:i32:1
// want: arg0 = [7]
kernel void k(global int *out) { int v; asm("mov.u32 %0, 7;" : "=r"(v)); out[0] = v; }
