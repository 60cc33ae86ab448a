// What nvcc gives every CUDA file, and clang does not.
#pragma clang system_header

#include <__clang_cuda_runtime_wrapper.h>
