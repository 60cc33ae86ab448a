// A struct that is passed by value may hold buffers. They are numbered after the last argument.
// RUN: run %s --block=3 'struct:i8=2;zeros:f32:3;same:1+4;f32=0.5' iota:f32:4 | FileCheck %s
// RUN: exits 2 kopt run %s 'struct:i8=2' iota:f32:4 | FileCheck %s --check-prefix=SHORT
// CHECK: arg2: f32[3] = [2.5, 4.5, 6.5]
// SHORT: its fields have 1 bytes, but the parameter has 32
struct Job { char factor; float *out; const float *in; float bias; };
extern "C" __global__ void k(Job job, float *) { job.out[threadIdx.x] = job.factor * job.in[threadIdx.x] + job.bias; }
