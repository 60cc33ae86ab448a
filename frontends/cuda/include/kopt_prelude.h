// What nvcc gives every CUDA file: clang's wrapper, with its gaps filled and its faults mended.
#pragma clang system_header

// The toolkit's headers use these names, and people define them with `-D`.
#pragma push_macro("N")
#pragma push_macro("T")
#undef N
#undef T

// The wrapper's `clock` returns an `int`, so it is renamed below, once the C library has declared its own.
#include <time.h>

// The wrapper needs the toolkit's cuda.h, which a file of the user's may hide. It must come after the device's math
// declarations, and with `__CUDACC__`, which keeps the C++ library from `__float128`.
#if __has_include(<crt/../cuda.h>)
#include <__clang_cuda_math_forward_declares.h>
#define __CUDACC__
#include <crt/../cuda.h>
#undef __CUDACC__
#endif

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

// clang's textures would take a third of the time of a small file. Those below need C++17.
#if __cplusplus >= 201703L
#define __CLANG_CUDA_TEXTURE_INTRINSICS_H__
#define __SURFACE_INDIRECT_FUNCTIONS_H__
#define __TEXTURE_INDIRECT_FUNCTIONS_H__
#endif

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

// For chips such as sm_90a.
#if __CUDA_ARCH_FEAT_SM90_ALL || __CUDA_ARCH_FEAT_SM100_ALL || __CUDA_ARCH_FEAT_SM101_ALL || \
    __CUDA_ARCH_FEAT_SM103_ALL || __CUDA_ARCH_FEAT_SM110_ALL || __CUDA_ARCH_FEAT_SM120_ALL || __CUDA_ARCH_FEAT_SM121_ALL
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

// With an integer exponent C++11 computes in double precision, where clang multiplies repeatedly. `enable_if` wins
// the tie with clang's overloads.
__KOPT_DEVICE double pow(float __x, int __n) __attribute__((enable_if(true, ""))) { return __nv_pow(__x, __n); }
__KOPT_DEVICE double pow(double __x, int __n) __attribute__((enable_if(true, ""))) { return __nv_pow(__x, __n); }
namespace std {
using ::pow;
}

__KOPT_DEVICE double nan(const char *__tag) { return __nv_nan((const signed char *)__tag); }
__KOPT_DEVICE float nanf(const char *__tag) { return __nv_nanf((const signed char *)__tag); }

__KOPT_DEVICE int __signbit(double __x) { return __signbitd(__x); }

__KOPT_DEVICE float __tanhf(float __x) {
    __asm__("tanh.approx.f32 %0, %1;" : "=f"(__x) : "f"(__x));
    return __x;
}

// The table of an abstract class refers to this.
__KOPT_BUILTIN void __cxa_pure_virtual() { __builtin_trap(); }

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

// nvcc's atomic builtins. clang has no scopes for this target, so each is a relaxed access between fences.

#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
enum {
    __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST
};
enum {
    __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM
};
#define __KOPT_ORDER int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM

__KOPT_DEVICE void __nv_atomic_thread_fence(__KOPT_ORDER) {
    if (__order == __NV_ATOMIC_RELAXED) return;
    if (__scope <= __NV_THREAD_SCOPE_BLOCK) __threadfence_block();
    else if (__scope <= __NV_THREAD_SCOPE_DEVICE) __threadfence();
    else __threadfence_system();
}

// Fences the access that is made during its lifetime.
struct __kopt_fences {
    int __order, __scope;
    __device__ __forceinline__ __kopt_fences(int __order, int __scope) : __order(__order), __scope(__scope) {
        if (__order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(__order, __scope);
    }
    __device__ __forceinline__ ~__kopt_fences() {
        if (__order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(__order, __scope);
    }
};

#define __KOPT_VALUE __remove_cv(_T)
#define __KOPT_ATOMIC(type, name, access, ...)                                     \
    template <class _T>                                                            \
    __KOPT_DEVICE type __nv_atomic_##name(__VA_ARGS__, __KOPT_ORDER) {             \
        __kopt_fences __fences(__order, __scope);                                  \
        return (type)access;                                                       \
    }
#define __KOPT_UPDATE(name)                                                                                        \
    __KOPT_ATOMIC(__KOPT_VALUE, fetch_##name, __atomic_fetch_##name(__p, __x, __ATOMIC_RELAXED), _T *__p,          \
                  __KOPT_VALUE __x)                                                                                \
    __KOPT_ATOMIC(void, name, __atomic_fetch_##name(__p, __x, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE __x)
__KOPT_UPDATE(add)
__KOPT_UPDATE(sub)
__KOPT_UPDATE(and)
__KOPT_UPDATE(or)
__KOPT_UPDATE(xor)
__KOPT_UPDATE(min)
__KOPT_UPDATE(max)
__KOPT_ATOMIC(void, load, __atomic_load(__p, __old, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE *__old)
__KOPT_ATOMIC(void, store, __atomic_store(__p, __x, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE *__x)
__KOPT_ATOMIC(void, exchange, __atomic_exchange(__p, __x, __old, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE *__x,
              __KOPT_VALUE *__old)
__KOPT_ATOMIC(__KOPT_VALUE, load_n, __atomic_load_n(__p, __ATOMIC_RELAXED), _T *__p)
__KOPT_ATOMIC(void, store_n, __atomic_store_n(__p, __x, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE __x)
__KOPT_ATOMIC(__KOPT_VALUE, exchange_n, __atomic_exchange_n(__p, __x, __ATOMIC_RELAXED), _T *__p, __KOPT_VALUE __x)

template <class _T>
__KOPT_DEVICE bool __nv_atomic_compare_exchange(_T *__p, __KOPT_VALUE *__expected, __KOPT_VALUE *__x, bool,
                                                int __success, __KOPT_ORDER) {
    // An exchange is never weak, and has the fences of both outcomes.
    __kopt_fences __on_success(__success, __scope), __on_failure(__order == __success ? 0 : __order, __scope);
    return __atomic_compare_exchange(__p, __expected, __x, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
template <class _T>
__KOPT_DEVICE bool __nv_atomic_compare_exchange_n(_T *__p, __KOPT_VALUE *__expected, __KOPT_VALUE __x, bool __is_weak,
                                                  int __success, __KOPT_ORDER) {
    return __nv_atomic_compare_exchange(__p, __expected, &__x, __is_weak, __success, __order, __scope);
}
#undef __KOPT_UPDATE
#undef __KOPT_ATOMIC
#undef __KOPT_VALUE
#undef __KOPT_ORDER

// Textures and surfaces. The toolkit's functions all call one builtin, whose first argument names the access.

#if __cplusplus >= 201703L
namespace __kopt {

struct __text {
    char __chars[200] = {};
    size_t __length = 0;

    constexpr __text(const char *__start) { *this << __start; }
    constexpr const char *data() const { return __chars; }
    constexpr size_t size() const { return __length; }

    constexpr __text &operator<<(const char *__more) {
        while (*__more) __chars[__length++] = *__more++;
        return *this;
    }
    constexpr __text &operator<<(int __number) {
        if (__number >= 10) *this << __number / 10;
        __chars[__length++] = '0' + __number % 10;
        return *this;
    }
    // Operands in braces: `__lead` if it is not negative, then `__count` from `__first`. Three are padded to four.
    constexpr __text &__vector(int __first, int __count, int __lead = -1) {
        *this << "{";
        if (__lead >= 0) *this << "%" << __lead << ", ";
        for (int __i = 0; __i < __count; __i++) *this << (__i ? ", %" : "%") << __first + __i;
        if (__count + (__lead >= 0) == 3) *this << ", %" << __first + __count - 1;
        return *this << "}";
    }
};

// What a name such as "__itex2DLayeredLod_sparse" says.
struct __access {
    const char *__name;

    constexpr bool __has(const char *__part) const { return __find(__name, __part); }
    static constexpr bool __find(const char *__in, const char *__part) {
        return *__in && (!__builtin_strncmp(__in, __part, __builtin_strlen(__part)) || __find(__in + 1, __part));
    }

    // A surface treats a cube's faces as layers.
    constexpr bool __is_cube() const { return __has("texCube"); }
    constexpr bool __is_layered() const { return __has("Layered") || __has("surfCube"); }
    constexpr int __rank() const { return __has("1D") ? 1 : __has("3D") || __is_cube() ? 3 : 2; }
    constexpr int __address_words() const { return __rank() + __is_layered(); }
    constexpr int __words() const { return __address_words() + __has("Lod") + 2 * __rank() * __has("Grad"); }

    constexpr void __shape(__text &__out) const {
        __out << (__is_layered() ? ".a" : ".");
        __is_cube() ? __out << "cube" : __out << __rank() << "d";
    }
    // The words follow the object among the operands.
    constexpr void __address(__text &__out, int __object) const {
        __out << "[%" << __object << ", ";
        __out.__vector(__object + 1, __rank(), __is_layered() ? __object + 1 + __rank() : -1) << "]";
    }

    constexpr __text __texture(const char *__type, int __component) const {
        const char *__gathers[] = {"tld4.r", "tld4.g", "tld4.b", "tld4.a"};
        bool __is_sparse = __has("sparse");
        int __object = 4 + __is_sparse, __rest = __object + 1 + __address_words();
        __text __out = __is_sparse ? "{ .reg .pred resident; " : "";
        __out << (__has("gather") ? __gathers[__component] : "tex");
        __shape(__out << (__has("Lod") ? ".level" : __has("Grad") ? ".grad" : ""));
        __out << ".v4" << __type << (__has("fetch") ? ".s32 " : ".f32 ");
        __address(__out.__vector(0, 4) << (__is_sparse ? "|resident, " : ", "), __object);
        if (__has("Lod")) __out << ", %" << __rest;
        if (__has("Grad"))
            for (int __i = 0; __i < 2; __i++) (__out << ", ").__vector(__rest + __i * __rank(), __rank());
        return __out << (__is_sparse ? "; selp.u32 %4, 1, 0, resident; }" : ";");
    }

    // The data are the first four operands.
    constexpr __text __surface(int __count, int __bits, int __mode) const {
        const char *__modes[] = {".zero ", ".clamp ", ".trap "};
        __text __out = __has("write") ? "sust.b" : "suld.b";
        __shape(__out);
        if (__count > 1) __out << ".v" << __count;
        __out << ".b" << __bits << __modes[__mode];
        if (!__has("write")) __out.__vector(0, __count) << ", ";
        __address(__out, __has("write") ? 4 : __count);
        if (__has("write")) (__out << ", ").__vector(0, __count);
        return __out << ";";
    }
};

template <class _T> __device__ auto __element(_T *__texel, int) -> decltype(__texel->x);
template <class _T> __device__ _T __element(_T *, long);

// One of the 32-bit words that the arguments hold. A gradient comes by its address, and a `float4` holds three.
template <int _Index, class _First, class... _Rest>
__KOPT_DEVICE unsigned __word(_First __first, _Rest... __rest) {
    constexpr int __count = __is_same(_First, float4 *) ? 3 : __is_same(_First, float2 *) ? 2 : 1;
    if constexpr (_Index >= __count) return __word<_Index - __count>(__rest...);
    else if constexpr (__count == 1) return __builtin_bit_cast(unsigned, __first);
    else if constexpr (_Index == 2) return __builtin_bit_cast(unsigned, __first->z);
    else return __builtin_bit_cast(unsigned, _Index ? __first->y : __first->x);
}

// An assembly statement has a fixed number of operands, so those that an access does not use are the constant 0.
#define __KOPT_WORD(i) \
    (__text(i < __a.__words() ? "r" : "n"))(i < __words ? __word<(i < __words ? i : 0)>(__arguments...) : 0)
#define __KOPT_ADDRESS "l"(__object), __KOPT_WORD(0), __KOPT_WORD(1), __KOPT_WORD(2)
#define __KOPT_ALL_WORDS \
    __KOPT_ADDRESS, __KOPT_WORD(3), __KOPT_WORD(4), __KOPT_WORD(5), __KOPT_WORD(6), __KOPT_WORD(7), __KOPT_WORD(8), \
        __KOPT_WORD(9)

template <class _Name, int _Component, class _T, class... _Arguments>
__KOPT_DEVICE void __texture(_T *__texel, unsigned long long __object, _Arguments... __arguments) {
    using _E = decltype(__element(__texel, 0));
    constexpr __access __a = {_Name::__get()};
    constexpr int __words = __a.__words();
    constexpr bool __is_float = __is_same(_E, float);
    constexpr __text __code = __a.__texture(__is_float ? ".f32" : __is_signed(_E) ? ".s32" : ".u32", _Component);
    unsigned __r[4];
    if constexpr (__a.__has("sparse")) {
        unsigned __is_resident;
        __asm__((__code)
                : "=r"(__r[0]), "=r"(__r[1]), "=r"(__r[2]), "=r"(__r[3]), "=r"(__is_resident)
                : __KOPT_ALL_WORDS);
        *(__arguments, ...) = __is_resident;
    } else {
        __asm__((__code) : "=r"(__r[0]), "=r"(__r[1]), "=r"(__r[2]), "=r"(__r[3]) : __KOPT_ALL_WORDS);
    }
    if constexpr (sizeof(_E) == 4) {
        __builtin_memcpy(__texel, __r, sizeof(_T));
    } else {
        _E __narrow[] = {_E(__r[0]), _E(__r[1]), _E(__r[2]), _E(__r[3])};
        __builtin_memcpy(__texel, __narrow, sizeof(_T));
    }
}

template <class _Name, int _Mode, class _T, class... _Arguments>
__KOPT_DEVICE void __surface(_T *__texel, unsigned long long __object, _Arguments... __arguments) {
    constexpr int __size = sizeof(__element(__texel, 0)), __count = sizeof(_T) / __size;
    constexpr __access __a = {_Name::__get()};
    constexpr int __words = __a.__words();
    constexpr __text __code = __a.__surface(__count, 8 * __size, _Mode);
    constexpr __text __in = __size == 8 ? "l" : __size == 4 ? "r" : "h", __out = __text("=") << __in.data();
    __type_pack_element<__size / 2, unsigned char, unsigned short, unsigned, void, unsigned long long> __data[4] = {};
    __type_pack_element<__size / 4, unsigned short, unsigned, unsigned long long> __r[4] = {};
    if constexpr (__a.__has("write")) {
        __builtin_memcpy(__data, __texel, sizeof(_T));
        __r[0] = __data[0], __r[1] = __data[1], __r[2] = __data[2], __r[3] = __data[3];
        __asm__ volatile((__code)
                         :
                         : (__in)(__r[0]), (__in)(__r[1]), (__in)(__r[2]), (__in)(__r[3]), __KOPT_ADDRESS
                         : "memory");
    } else {
        if constexpr (__count == 1)
            __asm__ volatile((__code) : (__out)(__r[0]) : __KOPT_ADDRESS : "memory");
        else if constexpr (__count == 2)
            __asm__ volatile((__code) : (__out)(__r[0]), (__out)(__r[1]) : __KOPT_ADDRESS : "memory");
        else
            __asm__ volatile((__code)
                             : (__out)(__r[0]), (__out)(__r[1]), (__out)(__r[2]), (__out)(__r[3])
                             : __KOPT_ADDRESS
                             : "memory");
        __data[0] = __r[0], __data[1] = __r[1], __data[2] = __r[2], __data[3] = __r[3];
        __builtin_memcpy(__texel, __data, sizeof(_T));
    }
}

#undef __KOPT_ALL_WORDS
#undef __KOPT_ADDRESS
#undef __KOPT_WORD

// The boundary mode and the component to gather are part of the opcode, but need not be constants.
template <class _Name, class _T, class... _Arguments>
__KOPT_DEVICE void __dispatch(_T *__texel, unsigned long long __object, _Arguments... __arguments) {
    if constexpr (__access{_Name::__get()}.__has("surf")) {
        switch ((__arguments, ...)) {
        case cudaBoundaryModeZero: return __surface<_Name, 0>(__texel, __object, __arguments...);
        case cudaBoundaryModeClamp: return __surface<_Name, 1>(__texel, __object, __arguments...);
        default: return __surface<_Name, 2>(__texel, __object, __arguments...);
        }
    } else if constexpr (__access{_Name::__get()}.__has("gather")) {
        switch (__word<2>(__arguments...)) {
        case 1: return __texture<_Name, 1>(__texel, __object, __arguments...);
        case 2: return __texture<_Name, 2>(__texel, __object, __arguments...);
        case 3: return __texture<_Name, 3>(__texel, __object, __arguments...);
        default: return __texture<_Name, 0>(__texel, __object, __arguments...);
        }
    } else {
        __texture<_Name, 0>(__texel, __object, __arguments...);
    }
}

}  // namespace __kopt

#define __nv_tex_surf_handler(name, ...)                          \
    struct __name {                                               \
        static constexpr const char *__get() { return name; }     \
    };                                                            \
    ::__kopt::__dispatch<__name>(__VA_ARGS__)
#undef __SURFACE_INDIRECT_FUNCTIONS_H__
#undef __TEXTURE_INDIRECT_FUNCTIONS_H__
#include <surface_indirect_functions.h>
#include <texture_indirect_functions.h>
#endif

#undef __KOPT_BUILTIN
#undef __KOPT_DEVICE

#pragma pop_macro("N")
#pragma pop_macro("T")
