#ifndef _MATH_H
#define _MATH_H

#include <bits/declarations.h>

typedef float float_t;
typedef double double_t;

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_TWOPI 6.28318530717958647693
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

/* As floats, these have IEEE's bits, which to the SPU are numbers above FLT_MAX. */
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inf()
#define NAN __builtin_nan("")
#define MAXFLOAT __FLT_MAX__

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-__INT_MAX__ - 1)
#define FP_ILOGBNAN __INT_MAX__
#define FP_FAST_FMA 1
#define FP_FAST_FMAF 1
#define FP_FAST_FMAL 1
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

/* Each of these applies a macro to the names of the functions with one signature. */
#define __SPU_MATH_OF_ONE(each)                                                                    \
    each(acos) each(acosh) each(asin) each(asinh) each(atan) each(atanh) each(cbrt) each(ceil)     \
    each(cos) each(cosh) each(erf) each(erfc) each(exp) each(exp2) each(exp10) each(expm1)         \
    each(fabs) each(floor) each(lgamma) each(log) each(log10) each(log1p) each(log2) each(logb)    \
    each(nearbyint) each(rint) each(round) each(sin) each(sinh) each(sqrt) each(tan) each(tanh)    \
    each(tgamma) each(trunc)
#define __SPU_MATH_OF_TWO(each)                                                                    \
    each(atan2) each(copysign) each(fdim) each(fmax) each(fmin) each(fmod) each(hypot)             \
    each(nextafter) each(pow) each(remainder)

/* A long double is a double, so its functions are the same symbols. */
#define __SPU_MATH1(name)                                                                          \
    double name(double);                                                                           \
    float name##f(float);                                                                          \
    long double name##l(long double) __asm__(#name);
#define __SPU_MATH2(name)                                                                          \
    double name(double, double);                                                                   \
    float name##f(float, float);                                                                   \
    long double name##l(long double, long double) __asm__(#name);
#define __SPU_MATH_OTHERS(Real, suffix, symbol)                                                    \
    Real fma##suffix(Real, Real, Real) symbol(fma);                                                \
    Real frexp##suffix(Real, int *) symbol(frexp);                                                 \
    int ilogb##suffix(Real) symbol(ilogb);                                                         \
    Real ldexp##suffix(Real, int) symbol(ldexp);                                                   \
    long long llrint##suffix(Real) symbol(llrint);                                                 \
    long long llround##suffix(Real) symbol(llround);                                               \
    long lrint##suffix(Real) symbol(lrint);                                                        \
    long lround##suffix(Real) symbol(lround);                                                      \
    Real modf##suffix(Real, Real *) symbol(modf);                                                  \
    Real nan##suffix(const char *) symbol(nan);                                                    \
    Real nexttoward##suffix(Real, long double) symbol(nexttoward);                                 \
    Real remquo##suffix(Real, Real, int *) symbol(remquo);                                         \
    Real scalbln##suffix(Real, long) symbol(scalbln);                                              \
    Real scalbn##suffix(Real, int) symbol(scalbn);                                                 \
    void sincos##suffix(Real, Real *, Real *) symbol(sincos);
#define __SPU_OWN_SYMBOL(name)
#define __SPU_SYMBOL_OF_DOUBLE(name) __asm__(#name)

__BEGIN_DECLS
__SPU_MATH_OF_ONE(__SPU_MATH1)
__SPU_MATH_OF_TWO(__SPU_MATH2)
__SPU_MATH_OTHERS(double, , __SPU_OWN_SYMBOL)
__SPU_MATH_OTHERS(float, f, __SPU_OWN_SYMBOL)
__SPU_MATH_OTHERS(long double, l, __SPU_SYMBOL_OF_DOUBLE)

extern int signgam;

__SPU_INLINE int __spu_classify_double(double __x)
{
    unsigned long long __bits;

    __builtin_memcpy(&__bits, &__x, sizeof __bits);
    __bits <<= 1;
    return __bits >> 53 == 0x7ff ? (__bits << 11 ? FP_NAN : FP_INFINITE)
           : __bits >> 53        ? FP_NORMAL
           : __bits              ? FP_SUBNORMAL
                                 : FP_ZERO;
}

/* Every float is zero or normal. */
__SPU_INLINE int __spu_classify_float(float __x) { return __x == 0 ? FP_ZERO : FP_NORMAL; }
__END_DECLS

#ifdef __cplusplus
extern "C++" {
__SPU_INLINE int fpclassify(float __x) { return __spu_classify_float(__x); }
template <class __T> __SPU_INLINE int fpclassify(__T __x) { return __spu_classify_double(__x); }
template <class __T> __SPU_INLINE bool isnan(__T __x) { return fpclassify(__x) == FP_NAN; }
template <class __T> __SPU_INLINE bool isinf(__T __x) { return fpclassify(__x) == FP_INFINITE; }
template <class __T> __SPU_INLINE bool isfinite(__T __x) { return fpclassify(__x) > FP_INFINITE; }
template <class __T> __SPU_INLINE bool isnormal(__T __x) { return fpclassify(__x) == FP_NORMAL; }
template <class __T> __SPU_INLINE bool signbit(__T __x) { return __builtin_signbit(double(__x)); }
}
#else
#define fpclassify(x)                                                                              \
    __extension__ _Generic((x), float: __spu_classify_float, default: __spu_classify_double)(x)
#define isnan(x) (fpclassify(x) == FP_NAN)
#define isinf(x) (fpclassify(x) == FP_INFINITE)
#define isfinite(x) (fpclassify(x) > FP_INFINITE)
#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define signbit(x) __builtin_signbit(x)
#endif
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#endif
