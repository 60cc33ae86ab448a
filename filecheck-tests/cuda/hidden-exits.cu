// Lanes that exit in inline PTX, or in a callee, take no part in a warp's combined atomics.
// RUN: expect %s
// on: sim
// run: --kernel=inline_exit --block=64 zeros:i32:2
// want: arg0 = [20, 190]
// run: --kernel=called_exit --block=64 zeros:i32:2
// want: arg0 = [56, 1736]
__device__ void count(int *totals) { atomicAdd(totals, 1), atomicAdd(totals + 1, threadIdx.x); }

extern "C" __global__ void inline_exit(int *totals) {
  asm volatile("{ .reg .pred p; setp.ge.u32 p, %0, 20; @p exit; }" ::"r"(threadIdx.x));
  count(totals);
}

__device__ __noinline__ void leave() {
  if (threadIdx.x % 8 == 7)
    asm volatile("exit;");
}

extern "C" __global__ void called_exit(int *totals) { leave(), count(totals); }
