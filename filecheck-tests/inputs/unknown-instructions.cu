// Instructions that kopt does not model pass through.
// RUN: expect %s
// run: --chip=sm_90 --kernel=good --block=4 zeros:i32:4
// want: arg0 = [0, 2, 4, 6]
// compile: --chip=sm_90
// has: griddepcontrol\.wait
// has: bmsk
extern "C" __global__ void good(int *out) { out[threadIdx.x] = 2 * threadIdx.x; }
extern "C" __global__ void dependent(int *out) { asm volatile("griddepcontrol.wait;" ::: "memory"); out[0] = 1; }
extern "C" __global__ void masked(unsigned *out) { asm("bmsk.clamp.b32 %0, %1, %2;" : "=r"(out[0]) : "r"(4), "r"(out[1])); }
