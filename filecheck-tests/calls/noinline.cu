// A callee has its own copy of a struct, can return one, and may write what its caller then reads.
// RUN: expect %s
// RUN: kopt check %s --block=4 zeros:i32:4 zeros:f32:4
// RUN: diff <(kopt %s) <(kopt %s -j2)
// run: --block=4 zeros:i32:4 zeros:f32:4
// want: arg0 = [103, 114, 125, 136]
// want: arg1 = [3.5, 2.5, 1.5, 0.5]
// compile:
// has: \.func .*spoil
// has: \.func .*reverse
struct Wide { char tag; int cells[6]; };
struct Pair { short low; double high; };

__noinline__ __device__ Pair spoil(Wide copy, int index) {
  copy.cells[index] += 100;
  return {short(copy.cells[index]), copy.tag + 0.5};
}

__noinline__ __device__ void bump(int *cell) { *cell += 3; }

__noinline__ __device__ float reverse(float own) {
  __shared__ float all[4];
  all[threadIdx.x] = own;
  __syncthreads();
  return all[3 - threadIdx.x];
}

extern "C" __global__ void k(int *__restrict__ out, float *__restrict__ reals) {
  int i = threadIdx.x, before = out[i];
  Wide wide = {char(i), {0, 10, 20, 30}};
  Pair pair = spoil(wide, i);
  bump(out + i);
  out[i] += before + pair.low + wide.cells[i] / 10;
  reals[i] = reverse(pair.high);
}
