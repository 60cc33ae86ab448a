// The C library's types, macros and common functions, for a machine that has no headers of its own. Host code is only
// parsed, so its functions need no bodies. clang's wrapper adds those for the device.
#ifndef __KOPT_LIBC
#define __KOPT_LIBC
#pragma clang system_header

#include <stdarg.h>
#include <stddef.h>

#define EOF (-1)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define CLOCKS_PER_SEC 1000000L

#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

typedef long clock_t;
typedef long time_t;
typedef float float_t;
typedef double double_t;
typedef struct _IO_FILE FILE;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
struct timespec { time_t tv_sec; long tv_nsec; };

// The real <sys/types.h> comes with <stdlib.h>, and sources rely on that.
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#include <stdint.h>

extern "C" {
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...);
int fprintf(FILE *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int puts(const char *);
int fflush(FILE *);

void *malloc(size_t) noexcept;
void *calloc(size_t, size_t) noexcept;
void free(void *) noexcept;
[[noreturn]] void abort() noexcept;
[[noreturn]] void exit(int) noexcept;
int atoi(const char *) noexcept;
int rand() noexcept;
void srand(unsigned) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
div_t div(int, int) noexcept;
ldiv_t ldiv(long, long) noexcept;
lldiv_t lldiv(long long, long long) noexcept;

void *memcpy(void *, const void *, size_t) noexcept;
void *memmove(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
int memcmp(const void *, const void *, size_t) noexcept;
int strcmp(const char *, const char *) noexcept;
size_t strlen(const char *) noexcept;

clock_t clock() noexcept;
time_t time(time_t *) noexcept;

#define __KOPT_UNARY(name) double name(double) noexcept; float name##f(float) noexcept;
#define __KOPT_BINARY(name) double name(double, double) noexcept; float name##f(float, float) noexcept;
__KOPT_UNARY(acos) __KOPT_UNARY(asin) __KOPT_UNARY(atan) __KOPT_UNARY(cbrt) __KOPT_UNARY(ceil) __KOPT_UNARY(cos)
__KOPT_UNARY(cosh) __KOPT_UNARY(erf) __KOPT_UNARY(erfc) __KOPT_UNARY(exp) __KOPT_UNARY(exp2) __KOPT_UNARY(expm1)
__KOPT_UNARY(fabs) __KOPT_UNARY(floor) __KOPT_UNARY(log) __KOPT_UNARY(log10) __KOPT_UNARY(log1p) __KOPT_UNARY(log2)
__KOPT_UNARY(nearbyint) __KOPT_UNARY(rint) __KOPT_UNARY(round) __KOPT_UNARY(sin) __KOPT_UNARY(sinh) __KOPT_UNARY(sqrt)
__KOPT_UNARY(tan) __KOPT_UNARY(tanh) __KOPT_UNARY(trunc)
__KOPT_BINARY(atan2) __KOPT_BINARY(copysign) __KOPT_BINARY(fmax) __KOPT_BINARY(fmin) __KOPT_BINARY(fmod)
__KOPT_BINARY(hypot) __KOPT_BINARY(pow)
// The toolkit's host code calls these of glibc's.
int __finite(double) noexcept, __isinf(double) noexcept, __isnan(double) noexcept, __signbit(double) noexcept;
int __finitef(float) noexcept, __isinff(float) noexcept, __isnanf(float) noexcept, __signbitf(float) noexcept;
#undef __KOPT_UNARY
#undef __KOPT_BINARY
}

#endif
