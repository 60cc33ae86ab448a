// Each thread's results, and awkward numbers to compute them from.
struct Results {
  unsigned long long *next, state;

  __device__ explicit Results(unsigned long long *all) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    next = all + 128 * id;
    state = id + 1;
  }

  __device__ unsigned long long bits() {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return state ^ state >> 29;
  }

  // Half have any bits, some are special, and the rest are near 1.
  __device__ float real() {
    static const unsigned special[] = {0, 1, 0x7fffff, 0x800000, 0x3f000000, 0x4f000000, 0x7f7fffff, 0x7f800000};
    unsigned word = bits(), kind = bits() % 4;
    return __uint_as_float(kind < 2 ? word : kind == 2 ? special[word % 8] | (word & 1u << 31) : (word & 0x81ffffff) | 0x3e000000);
  }

  template <class T> __device__ void put(T x) { *next++ = x; }
  __device__ void put(float x) { put(x != x ? 1 : __float_as_uint(x)); }
  __device__ void put(double x) { put(x != x ? 1 : __double_as_longlong(x)); }
};
