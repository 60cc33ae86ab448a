#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// A value that the compiler cannot see, so that the operations on it really run.
#define V(...) ({ volatile __typeof__(__VA_ARGS__) hidden = (__VA_ARGS__); hidden; })

#define SHOW(format, ...) printf(format "\n", __VA_ARGS__)
#define BITS(...) SHOW("%08x", as_uint(__VA_ARGS__))
