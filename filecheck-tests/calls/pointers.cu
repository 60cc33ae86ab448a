// Function pointers and virtual calls become a choice among direct calls.
// RUN: expect %s
// run: --block=4 zeros:i32:8
// want: arg0 = [10, -1, 12, -3, 0, 2, 4, 6]
__device__ int plus_ten(int x) { return x + 10; }
__device__ int negated(int x) { return -x; }
__device__ int (*table[2])(int) = {plus_ten, negated};

struct Shape { __device__ virtual int area(int side) const = 0; };
struct Square : Shape { __device__ int area(int side) const override { return side * side; } };
struct Strip : Shape { __device__ int area(int side) const override { return 2 * side; } };

extern "C" __global__ void k(int *out) {
  int i = threadIdx.x;
  out[i] = table[i % 2](i);
  Square square;
  Strip strip;
  const Shape *shape = i % 2 ? (const Shape *)&strip : &square;
  out[4 + i] = shape->area(i);
}
