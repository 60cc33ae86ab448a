// What nvcc gives every CUDA file: clang's wrapper, with its gaps filled and its faults mended.
#pragma clang system_header

// The wrapper's `clock` returns an `int`, so it is renamed below, once the C library has declared its own.
#include <time.h>

// clang's builtins for these compare as signed.
#define __KOPT_UNSIGNED_ATOMIC(instruction, reg, pointer, value)                                                \
    ({                                                                                                          \
        __typeof__(value) __old;                                                                                \
        __asm__ volatile(instruction " %0, [%1], %2;" : "=" reg(__old) : "l"(pointer), reg(value) : "memory");  \
        __old;                                                                                                  \
    })
#define __nvvm_atom_cta_max_gen_ui(...) __KOPT_UNSIGNED_ATOMIC("atom.cta.max.u32", "r", __VA_ARGS__)
#define __nvvm_atom_cta_min_gen_ui(...) __KOPT_UNSIGNED_ATOMIC("atom.cta.min.u32", "r", __VA_ARGS__)
#define __nvvm_atom_sys_max_gen_ui(...) __KOPT_UNSIGNED_ATOMIC("atom.sys.max.u32", "r", __VA_ARGS__)
#define __nvvm_atom_sys_min_gen_ui(...) __KOPT_UNSIGNED_ATOMIC("atom.sys.min.u32", "r", __VA_ARGS__)
#define __nvvm_atom_cta_max_gen_ull(...) __KOPT_UNSIGNED_ATOMIC("atom.cta.max.u64", "l", __VA_ARGS__)
#define __nvvm_atom_cta_min_gen_ull(...) __KOPT_UNSIGNED_ATOMIC("atom.cta.min.u64", "l", __VA_ARGS__)
#define __nvvm_atom_sys_max_gen_ull(...) __KOPT_UNSIGNED_ATOMIC("atom.sys.max.u64", "l", __VA_ARGS__)
#define __nvvm_atom_sys_min_gen_ull(...) __KOPT_UNSIGNED_ATOMIC("atom.sys.min.u64", "l", __VA_ARGS__)

#define __CLANG_CUDA_INTRINSICS_H__
#define clock __clang_clock
#include <__clang_cuda_runtime_wrapper.h>
#undef clock
#undef __CLANG_CUDA_INTRINSICS_H__

// clang's versions of these are assembly that is not volatile, so an atomic whose result is unused would be dropped.
#define atomicAdd __clang_atomicAdd
#define atomicAdd_block __clang_atomicAdd_block
#define atomicAdd_system __clang_atomicAdd_system
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <__clang_cuda_intrinsics.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef atomicAdd
#undef atomicAdd_block
#undef atomicAdd_system
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

// The toolkit has every cache hint. clang's `__ldg` stays, since it is a load that the optimiser can read.
#undef __SM_32_INTRINSICS_HPP__
#define __ldg __toolkit_ldg
#define __funnelshift_l __toolkit_funnelshift_l
#define __funnelshift_lc __toolkit_funnelshift_lc
#define __funnelshift_r __toolkit_funnelshift_r
#define __funnelshift_rc __toolkit_funnelshift_rc
#include <sm_32_intrinsics.hpp>
#undef __ldg
#undef __funnelshift_l
#undef __funnelshift_lc
#undef __funnelshift_r
#undef __funnelshift_rc

// Sources rely on nvcc to include these.
#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>

// nvcc's macros

#if CUDA_VERSION >= 14000
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#elif CUDA_VERSION >= 13000
#define __CUDACC_VER_MAJOR__ 13
#elif CUDA_VERSION >= 12000
#define __CUDACC_VER_MAJOR__ 12
#else
#define __CUDACC_VER_MAJOR__ 11
#endif
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

// clang allows both without being asked.
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1

// CCCL must know that this is clang, and other code often knows only nvcc. Since CUDA 13, CCCL looks just once.
#if CUDA_VERSION >= 13000 && __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#define __NVCC__ 1
#endif
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM101_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) || defined(__CUDA_ARCH_FEAT_SM110_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
#define __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH__
#define __CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH__
#endif

// Attributes that clang drops. Those that matter reach kopt in `llvm.global.annotations`.

#undef __managed__
#undef __cluster_dims__
#undef __maxnreg__
#undef __block_size__
#define __managed__ __attribute__((device, annotate("nvvm.managed")))
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim" __VA_OPT__(, ) __VA_ARGS__)))
#define __maxnreg__(count) __attribute__((annotate("nvvm.maxnreg", count)))
#define __block_size__(...) _Pragma("GCC error \"__block_size__ is not supported\"")

// Host functions. Host code is only parsed, so they need no bodies.

#define __KOPT_MIXED_SIGNS(name, type)                \
    type name(type, type);                            \
    unsigned type name(unsigned type, unsigned type); \
    unsigned type name(type, unsigned type);          \
    unsigned type name(unsigned type, type);
#define __KOPT_EXTREMUM(name)                                            \
    __KOPT_MIXED_SIGNS(name, int)                                        \
    __KOPT_MIXED_SIGNS(name, long)                                       \
    __KOPT_MIXED_SIGNS(name, long long)                                  \
    float name(float, float);                                            \
    double name(double, double);                                         \
    double name(float, double);                                          \
    double name(double, float);                                          \
    unsigned u##name(unsigned, unsigned);                                \
    long long ll##name(long long, long long);                            \
    unsigned long long ull##name(unsigned long long, unsigned long long);
__KOPT_EXTREMUM(min)
__KOPT_EXTREMUM(max)
#undef __KOPT_EXTREMUM
#undef __KOPT_MIXED_SIGNS

void sincos(float, float *, float *);

// clang seldom has an omp.h, so an empty one stands in. As templates, these give way to any other declaration.
template <int = 0> int omp_get_max_threads();
template <int = 0> int omp_get_num_procs();
template <int = 0> int omp_get_num_threads();
template <int = 0> int omp_get_thread_num();
template <int = 0> double omp_get_wtime();
template <int = 0> int omp_in_parallel();
template <int = 0> void omp_set_dynamic(int);
template <int = 0> void omp_set_nested(int);
template <int = 0> void omp_set_num_threads(int);

// Device functions

#define __KOPT_DEVICE static __device__ __forceinline__
// For what the toolkit declares and only nvcc defines.
#define __KOPT_BUILTIN extern "C" __device__ __forceinline__

__KOPT_DEVICE clock_t clock() { return __nvvm_read_ptx_sreg_clock64(); }

__KOPT_DEVICE double nan(const char *__tag) { return __nv_nan((const signed char *)__tag); }
__KOPT_DEVICE float nanf(const char *__tag) { return __nv_nanf((const signed char *)__tag); }

__KOPT_DEVICE float __tanhf(float __x) {
    __asm__("tanh.approx.f32 %0, %1;" : "=f"(__x) : "f"(__x));
    return __x;
}

__KOPT_BUILTIN unsigned short __nv_bswap16_impl(unsigned short __x) { return __builtin_bswap16(__x); }
__KOPT_BUILTIN unsigned __nv_bswap32_impl(unsigned __x) { return __builtin_bswap32(__x); }
__KOPT_BUILTIN unsigned long long __nv_bswap64_impl(unsigned long long __x) { return __builtin_bswap64(__x); }

__KOPT_BUILTIN unsigned __nv_isGridConstant_impl(const void *__pointer) {
    unsigned __is;
    __asm__("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(__is) : "l"(__pointer));
    return __is;
}

#if __CUDA_ARCH__ >= 800
__KOPT_DEVICE int __reduce_add_sync(unsigned __mask, int __x) { return __nvvm_redux_sync_add(__x, __mask); }
#endif

#if __CUDA_ARCH__ >= 900
template <class _T, bool = sizeof(_T) == 16 && __alignof(_T) >= 16 && __is_trivially_copyable(_T)>
struct __kopt_if_128_bits {};
template <class _T>
struct __kopt_if_128_bits<_T, true> {
    typedef _T __type;
};

#define __KOPT_WIDE_ATOMICS(suffix, scope)                                                                         \
    __KOPT_DEVICE float2 atomicAdd##suffix(float2 *__pointer, float2 __x) {                                        \
        float2 __old;                                                                                              \
        __asm__ volatile("atom" scope ".add.v2.f32 {%0, %1}, [%2], {%3, %4};"                                      \
                         : "=f"(__old.x), "=f"(__old.y)                                                            \
                         : "l"(__pointer), "f"(__x.x), "f"(__x.y)                                                  \
                         : "memory");                                                                              \
        return __old;                                                                                              \
    }                                                                                                              \
    __KOPT_DEVICE float4 atomicAdd##suffix(float4 *__pointer, float4 __x) {                                        \
        float4 __old;                                                                                              \
        __asm__ volatile("atom" scope ".add.v4.f32 {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"                      \
                         : "=f"(__old.x), "=f"(__old.y), "=f"(__old.z), "=f"(__old.w)                              \
                         : "l"(__pointer), "f"(__x.x), "f"(__x.y), "f"(__x.z), "f"(__x.w)                          \
                         : "memory");                                                                              \
        return __old;                                                                                              \
    }                                                                                                              \
    template <class _T>                                                                                            \
    __KOPT_DEVICE typename __kopt_if_128_bits<_T>::__type atomicExch##suffix(_T *__pointer, _T __x) {              \
        ulonglong2 __new = __builtin_bit_cast(ulonglong2, __x), __old;                                             \
        __asm__ volatile("{ .reg .b128 old, new; mov.b128 new, {%3, %4}; "                                         \
                         "atom" scope ".exch.b128 old, [%2], new; mov.b128 {%0, %1}, old; }"                       \
                         : "=l"(__old.x), "=l"(__old.y)                                                            \
                         : "l"(__pointer), "l"(__new.x), "l"(__new.y)                                              \
                         : "memory");                                                                              \
        return __builtin_bit_cast(_T, __old);                                                                      \
    }                                                                                                              \
    template <class _T>                                                                                            \
    __KOPT_DEVICE typename __kopt_if_128_bits<_T>::__type atomicCAS##suffix(_T *__pointer, _T __if, _T __x) {      \
        ulonglong2 __expected = __builtin_bit_cast(ulonglong2, __if);                                              \
        ulonglong2 __new = __builtin_bit_cast(ulonglong2, __x), __old;                                             \
        __asm__ volatile("{ .reg .b128 old, expected, new; mov.b128 expected, {%3, %4}; mov.b128 new, {%5, %6}; "  \
                         "atom" scope ".cas.b128 old, [%2], expected, new; mov.b128 {%0, %1}, old; }"              \
                         : "=l"(__old.x), "=l"(__old.y)                                                            \
                         : "l"(__pointer), "l"(__expected.x), "l"(__expected.y), "l"(__new.x), "l"(__new.y)        \
                         : "memory");                                                                              \
        return __builtin_bit_cast(_T, __old);                                                                      \
    }
__KOPT_WIDE_ATOMICS(, "")
__KOPT_WIDE_ATOMICS(_block, ".cta")
__KOPT_WIDE_ATOMICS(_system, ".sys")
#undef __KOPT_WIDE_ATOMICS
#endif

#if __CUDA_ARCH__ >= 1000
#define __KOPT_PAIRED(rounding)                                                                       \
    __KOPT_DEVICE float2 __fadd2_##rounding(float2 __a, float2 __b) {                                 \
        return make_float2(__fadd_##rounding(__a.x, __b.x), __fadd_##rounding(__a.y, __b.y));         \
    }                                                                                                 \
    __KOPT_DEVICE float2 __fmul2_##rounding(float2 __a, float2 __b) {                                 \
        return make_float2(__fmul_##rounding(__a.x, __b.x), __fmul_##rounding(__a.y, __b.y));         \
    }                                                                                                 \
    __KOPT_DEVICE float2 __ffma2_##rounding(float2 __a, float2 __b, float2 __c) {                     \
        return make_float2(__fmaf_##rounding(__a.x, __b.x, __c.x), __fmaf_##rounding(__a.y, __b.y, __c.y)); \
    }
__KOPT_PAIRED(rn)
__KOPT_PAIRED(rz)
__KOPT_PAIRED(rd)
__KOPT_PAIRED(ru)
#undef __KOPT_PAIRED
#endif

#undef __KOPT_BUILTIN
#undef __KOPT_DEVICE
