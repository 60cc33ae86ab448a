// Inline PTX keeps its meaning, whether it is raised or not.
// RUN: expect %s
// on: sim
// run: --kernel=shuffles --block=4 zeros:i32:4 zeros:i32:4 1
// want: arg0 = [6, 0, 0, 0]
// want: arg1 = [1, 0, 2, 3]
// run: --kernel=polls --block=64 --step-limit=100000 zeros:i32:2 zeros:i32:1
// want: arg1 = [2]
// run: --kernel=hinted list:i32:200
// want: arg0 = [201]
// run: --kernel=carries list:i32:5,5,0,0
// want: arg0 = [5, 5, 1, -1]
// run: --kernel=flushes list:i32:8388608,1065353215
// want: arg0 = [0, 1065353215]
// compile: --kernel=hinted
// has: evict_first
extern "C" __global__ void shuffles(unsigned *first, unsigned *guarded, unsigned by) {
  unsigned lane = threadIdx.x, far, near = lane;
  asm volatile("{ .reg .u32 x; shfl.sync.bfly.b32 x, %1, 2, 31, 15; shl.b32 %0, x, %2; }" : "=r"(far) : "r"(lane + 1), "r"(by));
  asm volatile("{ .reg .pred %%p; setp.lt.u32 %%p, %1, 2; @%%p shfl.sync.bfly.b32 %0, %0, 1, 31, 3; }" : "+r"(near) : "r"(lane));
  if (lane == 0)
    first[lane] = far;
  guarded[lane] = near;
}

extern "C" __global__ void polls(unsigned *flags, unsigned *out) {
  if (threadIdx.x == 32)
    atomicAdd(flags, 1), atomicAdd(flags + 1, 1);
  for (unsigned sum = 0, flag; threadIdx.x < 32 && sum < 2; *out = sum) {
    sum = 0;
    for (int i = 0; i < 2; i++, sum += flag)
      asm volatile("ld.global.u32 %0, [%1];" : "=r"(flag) : "l"(flags + i) : "memory");
  }
}

extern "C" __global__ void hinted(int *cell) {
  int old;
  asm volatile("ld.global.L1::evict_first.b32 %0, [%1];" : "=r"(old) : "l"(cell));
  asm("add.s32 %0, %1, %2;" : "=r"(*cell) : "r"(old), "n"(true));
}

// There is one flag: a subtraction sets it where it does not borrow.
extern "C" __global__ void carries(unsigned *p) {
  asm("{ .reg .u32 x; sub.cc.u32 x, %1, %2; addc.u32 %0, 0, 0; }" : "=r"(p[2]) : "r"(p[0]), "r"(p[1]));
  asm("{ .reg .u32 x; add.cc.u32 x, %0, %1; subc.u32 x, 0, 0; st.u32 [%2], x; }" : : "r"(p[0]), "r"(p[1]), "l"(p + 3) : "memory");
}

// The chip flushes this product, though as a subnormal it would round up to a normal number.
extern "C" __global__ void flushes(float *p) {
  asm("{ .reg .f32 x; mul.ftz.f32 x, %0, %1; st.f32 [%2], x; }" : : "f"(p[0]), "f"(p[1]), "l"(p) : "memory");
}
