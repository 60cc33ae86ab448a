// An instruction that passes through keeps its place among accesses, and its own thread, in every entry.
// RUN: expect %s
// on: sim
// run: --chip=sm_80 --grid=2 --block=4 iota:i32:8 zeros:i32:8
// want: arg0 = [5, 6, 7, 8, 9, 10, 11, 12]
// want: arg1 = [105, 117, 129, 141, 113, 125, 137, 149]
// compile: --chip=sm_80 --plan=%t/plan.json
// has: red\.global\.add\.s32
// lacks: ld\.global\.nc
extern "C" __global__ void k(int *__restrict__ data, int *__restrict__ out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, before = data[i], own[2] = {1, 2}, thread;
  // Neither says that it writes memory.
  asm("red.global.add.s32 [%0], 5;" ::"l"(data + i));
  asm volatile("st.volatile.s32 [%0], 100;" ::"l"(own + 1));
  asm("{ .reg .u32 %%t; mov.u32 %%t, %%tid.x; bfe.u32 %0, %%t, 0, 8; }" : "=r"(thread));
  out[i] = before + data[i] + own[1] + 10 * thread;
}
