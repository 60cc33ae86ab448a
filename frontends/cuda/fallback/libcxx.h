// What clang's wrapper and the toolkit take from the C++ library, for a machine that has no headers of its own.
#ifndef __KOPT_LIBCXX
#define __KOPT_LIBCXX
#pragma clang system_header

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// They are functions in C++, but the C library may be there with its macros.
#undef fpclassify
#undef isfinite
#undef isgreater
#undef isgreaterequal
#undef isinf
#undef isless
#undef islessequal
#undef islessgreater
#undef isnan
#undef isnormal
#undef isunordered
#undef signbit

namespace std {

using ::clock_t, ::max_align_t, ::ptrdiff_t, ::size_t, ::time_t, ::div_t, ::ldiv_t, ::lldiv_t;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intmax_t, ::intptr_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintmax_t, ::uintptr_t;
using ::abort, ::exit, ::free, ::malloc, ::memcmp, ::memcpy, ::memmove, ::memset, ::printf, ::strlen;
typedef decltype(nullptr) nullptr_t;

struct nothrow_t {};
extern const nothrow_t nothrow;
enum class align_val_t : size_t {};

template <class _T> constexpr __remove_reference_t(_T) &&move(_T &&__x) noexcept {
    return static_cast<__remove_reference_t(_T) &&>(__x);
}
template <class _T> constexpr _T &&forward(__remove_reference_t(_T) &__x) noexcept { return static_cast<_T &&>(__x); }
template <class _T> __add_rvalue_reference(_T) declval() noexcept;

template <class _T> class initializer_list {
    const _T *__items = nullptr;
    size_t __count = 0;

public:
    constexpr size_t size() const noexcept { return __count; }
    constexpr const _T *begin() const noexcept { return __items; }
    constexpr const _T *end() const noexcept { return __items + __count; }
};

template <class _T, bool = __is_integral(_T)> struct __kopt_limits {
    static constexpr bool is_specialized = false, is_integer = false;
};
template <class _T> struct __kopt_limits<_T, true> {
    static constexpr bool is_specialized = true, is_integer = true, is_signed = __is_signed(_T);
    static constexpr int digits = __is_same(__remove_cv(_T), bool) ? 1 : 8 * sizeof(_T) - is_signed;
    static constexpr _T max() noexcept { return ~(unsigned __int128)0 >> (128 - digits); }
    static constexpr _T min() noexcept { return is_signed ? -max() - 1 : 0; }
    static constexpr _T lowest() noexcept { return min(); }
};
template <class _T> struct numeric_limits : __kopt_limits<_T> {};

#define __KOPT_REAL(type, prefix)                                                                 \
    template <> struct numeric_limits<type> {                                                     \
        static constexpr bool is_specialized = true, is_integer = false, is_signed = true;        \
        static constexpr bool has_infinity = true, has_quiet_NaN = true;                          \
        static constexpr int digits = __##prefix##_MANT_DIG__;                                    \
        static constexpr type min() noexcept { return __##prefix##_MIN__; }                       \
        static constexpr type max() noexcept { return __##prefix##_MAX__; }                       \
        static constexpr type lowest() noexcept { return -max(); }                                \
        static constexpr type epsilon() noexcept { return __##prefix##_EPSILON__; }               \
        static constexpr type denorm_min() noexcept { return __##prefix##_DENORM_MIN__; }         \
        static constexpr type infinity() noexcept { return __builtin_huge_valf(); }               \
        static constexpr type quiet_NaN() noexcept { return __builtin_nanf(""); }                 \
    };
__KOPT_REAL(float, FLT)
__KOPT_REAL(double, DBL)
#undef __KOPT_REAL

}  // namespace std

void *operator new(size_t, void *) noexcept;
void *operator new[](size_t, void *) noexcept;

#endif
