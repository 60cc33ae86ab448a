// What nvcc accepts and clang does not.
// RUN: expect %s
// RUN: ptx -x cuda - < %s > /dev/null
// on: sim
// run: --block=4 --shared=4 zeros:i32:4
// want: arg0 = [12, 11, 10, 9]
#define LANE(x) asm("mov.u32 %0, %laneid;" : "=r"(x))
struct Cell {
  int value;
  __device__ Cell() : value(100) {}
};
template <class T> __global__ void k(T *out) {
  __shared__ Cell first, cells[4];
  extern __shared__ int dynamic[4], other[4];
  auto first_value = [=] { return first.value; };
  int lane, twice, width;
  LANE(lane);
  asm("add.s32 %0, %1, %2;" : "=r"(twice) : "r"(lane) "r"(lane));
  asm volatile("{ .reg .u32 t;" // The block's width.
               "mov.u32 t, %ntid.x;"
               "mov.u32 %0, t; }" : "=r"(width));
  auto position = threadIdx;
  if (lane == 0)
    first.value = 2;
  cells[lane].value = twice;
  dynamic[lane] = lane, other[lane] = 50;
  __syncthreads();
#pragma unroll
  out[position.x] = cells[3 - lane].value + dynamic[lane] + width + first_value();
}
void launch(int *out) { k<int> << <1, 4 >> > (out); }
