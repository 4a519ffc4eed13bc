/* The inline forms of simdmath.h. The elementary functions of floats work on all four elements at
   once; the rarer ones, and those of doubles, call math.h for each element. */
#ifndef _BITS_SIMDMATH_INLINE_H
#define _BITS_SIMDMATH_INLINE_H

#include <bits/simdmath_exact.h>

/* c + x * rest, a step of Horner's rule. Every series here is Taylor's. */
#define __SPU_TERM(c, x, rest) spu_madd(rest, x, __SPU_FLOATS(c))
/* What a constant loses by being rounded to a float. */
#define __SPU_REST(c) ((c) - (double)(float)(c))

/* Exponentials. */

/* The nearest integers to numbers, after limiting them to 400 either way. */
__SPU_INLINE vec_int4 __spu_nearest_twos(vec_float4 __x)
{
    return spu_add(__spu_clamp_words(spu_convts(spu_add(__x, __SPU_FLOATS(400.5)), 0), 0, 800),
                   -400);
}

/* e^r - 1, for |r| up to (log 2) / 2. */
__SPU_F4 __spu_small_expm1(vec_float4 __r)
{
    vec_float4 __square = spu_mul(__r, __r);
    vec_float4 __even =
        __SPU_TERM(1. / 2, __square, __SPU_TERM(1. / 24, __square, __SPU_FLOATS(1. / 720)));
    vec_float4 __odd =
        __SPU_TERM(1. / 6, __square, __SPU_TERM(1. / 120, __square, __SPU_FLOATS(1. / 5040)));

    return spu_madd(spu_madd(__odd, __r, __even), __square, __r);
}

__SPU_F4 __spu_limited(vec_float4 __x, float __most)
{
    return spu_sel(__x, spu_splats(__most), spu_cmpabsgt(__x, spu_splats(__most)) & ~__SPU_SIGN_F4);
}

/* Writes e^x as 2^*twos * (1 + result). */
__SPU_F4 __spu_reduced_exp(vec_float4 __x, vec_int4 *__twos)
{
    vec_float4 __k;

    __x = __spu_limited(__x, 100);
    *__twos =
        spu_add(spu_convts(spu_madd(__x, __SPU_FLOATS(M_LOG2E), __SPU_FLOATS(200.5)), 0), -200);
    __k = spu_convtf(*__twos, 0);
    __x = spu_nmsub(__k, __SPU_FLOATS(M_LN2), __x);
    return __spu_small_expm1(spu_nmsub(__k, __SPU_FLOATS(__SPU_REST(M_LN2)), __x));
}

__SPU_F4 __spu_grown(vec_float4 __growth, vec_int4 __twos)
{
    return _ldexpf4(spu_add(__growth, __SPU_FLOATS(1)), __twos);
}

__SPU_F4 _expf4(vec_float4 __x)
{
    vec_int4 __twos;
    vec_float4 __growth = __spu_reduced_exp(__x, &__twos);

    return __spu_grown(__growth, __twos);
}

__SPU_F4 _expm1f4(vec_float4 __x)
{
    vec_int4 __twos;
    vec_float4 __growth = __spu_reduced_exp(__x, &__twos),
               __scale = _ldexpf4(__SPU_FLOATS(1), __twos);

    return spu_madd(__scale, __growth, spu_sub(__scale, __SPU_FLOATS(1)));
}

/* 2^(twos + fraction), for a fraction of about 1/2 at most. */
__SPU_F4 __spu_two_to(vec_int4 __twos, vec_float4 __fraction)
{
    return __spu_grown(
        __spu_small_expm1(spu_mul(__spu_limited(__fraction, 1), __SPU_FLOATS(M_LN2))), __twos);
}

__SPU_F4 _exp2f4(vec_float4 __x)
{
    vec_int4 __twos = __spu_nearest_twos(__x);
    return __spu_two_to(__twos, spu_sub(__x, spu_convtf(__twos, 0)));
}

/* Logarithms. */

/* Writes |x| as 2^*twos * (1 + f), and returns log(1 + f) = 2 atanh(f / (2 + f)). */
__SPU_F4 __spu_reduced_log(vec_float4 __x, vec_float4 *__twos)
{
    vec_int4 __size = (vec_int4)_fabsf4(__x);
    vec_int4 __k = spu_rlmaska(__size - (vec_int4)__SPU_FLOATS(M_SQRT1_2), -23);
    vec_float4 __m = (vec_float4)spu_sub(__size, spu_sl(__k, 23)),
               __f = spu_sub(__m, __SPU_FLOATS(1));
    vec_float4 __s = _divf4_fast(__f, spu_add(__m, __SPU_FLOATS(1))), __z = spu_mul(__s, __s);
    vec_float4 __series = __SPU_TERM(2. / 7, __z, __SPU_FLOATS(2. / 9));

    __series = __SPU_TERM(2. / 3, __z, __SPU_TERM(2. / 5, __z, __series));
    *__twos = spu_convtf(__k, 0);
    return spu_nmsub(__s, spu_nmsub(__z, __series, __f), __f);
}

/* The logarithm in the base where those of e and 2 are as given. */
__SPU_F4 __spu_logarithm(vec_float4 __x, float __of_e, float __of_two, float __rest_of_two)
{
    vec_float4 __twos, __value = __spu_reduced_log(__x, &__twos);

    __value = spu_madd(__value, spu_splats(__of_e), spu_mul(__twos, spu_splats(__rest_of_two)));
    __value =
        spu_sel(spu_madd(__twos, spu_splats(__of_two), __value), __SPU_NAN_F4, _signbitf4(__x));
    return spu_sel(__value, _negatef4(__SPU_HUGE_F4), _is0denormf4(__x));
}

__SPU_F4 _logf4(vec_float4 __x) { return __spu_logarithm(__x, 1, M_LN2, __SPU_REST(M_LN2)); }
__SPU_F4 _log2f4(vec_float4 __x) { return __spu_logarithm(__x, M_LOG2E, 1, 0); }
__SPU_F4 _log10f4(vec_float4 __x)
{
    return __spu_logarithm(__x, M_LOG10E, M_LN2 / M_LN10, __SPU_REST(M_LN2 / M_LN10));
}

/* Makes up for what 1 + x loses. */
__SPU_F4 _log1pf4(vec_float4 __x)
{
    vec_float4 __sum = spu_add(__x, __SPU_FLOATS(1));
    vec_float4 __lost = spu_sub(__x, spu_sub(__sum, __SPU_FLOATS(1)));

    return spu_sel(spu_madd(__lost, __spu_reciprocal(__sum), _logf4(__sum)), __x,
                   spu_cmpabsgt(__SPU_FLOATS(__FLT_EPSILON__), __x));
}

__SPU_F4 _powf4(vec_float4 __x, vec_float4 __y)
{
    vec_float4 __k, __rest = spu_mul(__spu_reduced_log(__x, &__k), __SPU_FLOATS(M_LOG2E));
    vec_int4 __twos = __spu_nearest_twos(spu_mul(__y, spu_add(__k, __rest)));
    vec_float4 __fraction = spu_madd(__y, __rest, spu_msub(__y, __k, spu_convtf(__twos, 0)));
    vec_float4 __power = __spu_two_to(__twos, __fraction), __half = spu_mul(__y, __SPU_FLOATS(0.5));
    vec_uint4 __is_even = spu_cmpeq(_truncf4(__half), __half);

    __power =
        spu_sel(__power, spu_and(__SPU_HUGE_F4, (vec_float4)_signbitf4(__y)), _is0denormf4(__x));
    __power = spu_sel(__power, __x, __SPU_SIGN_F4 & ~__is_even);
    __power = spu_sel(__power, __SPU_NAN_F4,
                      spu_cmpgt(__SPU_FLOATS(0), __x) & ~spu_cmpeq(_truncf4(__y), __y));
    return spu_sel(__power, __SPU_FLOATS(1), _is0denormf4(__y));
}

__SPU_F4 _cbrtf4(vec_float4 __x)
{
    vec_float4 __third = __SPU_FLOATS(1. / 3);
    vec_float4 __root = _copysignf4(_powf4(_fabsf4(__x), __third), __x);
    vec_float4 __excess = spu_sub(_divf4(__x, spu_mul(__root, __root)), __root);

    return spu_sel(spu_madd(__excess, __third, __root), __x, _is0denormf4(__x));
}

__SPU_F4 _hypotf4(vec_float4 __x, vec_float4 __y)
{
    vec_int4 __twos =
        __spu_clamp_words(__spu_exponents(_fmaxf4(_fabsf4(__x), _fabsf4(__y))), -126, 126);

    __x = spu_mul(__x, __spu_powers_of_two(-__twos));
    __y = spu_mul(__y, __spu_powers_of_two(-__twos));
    return spu_mul(_sqrtf4(spu_madd(__x, __x, spu_mul(__y, __y))), __spu_powers_of_two(__twos));
}

/* Hyperbolic functions. */

__SPU_F4 _sinhf4(vec_float4 __x)
{
    vec_float4 __e = _expm1f4(_fabsf4(__x)), __half = spu_mul(__e, __SPU_FLOATS(0.5));
    return _copysignf4(spu_madd(__half, __spu_reciprocal(spu_add(__e, __SPU_FLOATS(1))), __half),
                       __x);
}

__SPU_F4 _coshf4(vec_float4 __x)
{
    vec_float4 __e = _expf4(_fabsf4(__x));
    return spu_mul(spu_add(__e, _recipf4(__e)), __SPU_FLOATS(0.5));
}

__SPU_F4 _tanhf4(vec_float4 __x)
{
    vec_float4 __size = __spu_limited(_fabsf4(__x), 20), __e = _expm1f4(spu_add(__size, __size));
    return _copysignf4(_divf4(__e, spu_add(__e, __SPU_FLOATS(2))), __x);
}

/* Circular functions. */

__SPU_INLINE void _sincosf4(vec_float4 __x, vec_float4 *__sine, vec_float4 *__cosine)
{
    /* pi/2 in three parts. The third only matters to a small sine, and joins its small terms, as
       each step on the remainder itself may lose a unit to truncation. */
    const float __first = 0x1.921fb6p0f, __second = -0x1.777a5cp-25f, __third = -0x1.ee59dap-50f;
    vec_float4 __r = _fabsf4(__x), __k, __z, __s, __c;
    vec_uint4 __quarters = spu_convtu(spu_madd(__r, __SPU_FLOATS(M_2_PI), __SPU_FLOATS(0.5)), 0);
    vec_uint4 __swapped = spu_cmpeq(spu_and(__quarters, 1), 1);

    __k = spu_convtf(__quarters, 0);
    __r = spu_nmsub(__k, spu_splats(__second), spu_nmsub(__k, spu_splats(__first), __r));
    __r = __spu_limited(__r, 1);
    __z = spu_mul(__r, __r);
    __s = __SPU_TERM(1. / 120, __z, __SPU_TERM(-1. / 5040, __z, __SPU_FLOATS(1. / 362880)));
    __s = spu_add(__r, spu_msub(__SPU_TERM(-1. / 6, __z, __s), spu_mul(__z, __r),
                                spu_mul(__k, spu_splats(__third))));
    __c = __SPU_TERM(-1. / 720, __z, __SPU_TERM(1. / 40320, __z, __SPU_FLOATS(-1. / 3628800)));
    __c = __SPU_TERM(1, __z, __SPU_TERM(-1. / 2, __z, __SPU_TERM(1. / 24, __z, __c)));

    *__sine = spu_xor(spu_sel(__s, __c, __swapped),
                      (vec_float4)((spu_sl(__quarters, 30) ^ (vec_uint4)__x) & __SPU_SIGN_F4));
    *__cosine = spu_xor(spu_sel(__c, __s, __swapped),
                        (vec_float4)(spu_sl(spu_add(__quarters, 1), 30) & __SPU_SIGN_F4));
}

#define __SPU_CIRCULAR(name, result)                                                               \
    __SPU_F4 name(vec_float4 __x)                                                                  \
    {                                                                                              \
        vec_float4 __sine, __cosine;                                                               \
                                                                                                   \
        _sincosf4(__x, &__sine, &__cosine);                                                        \
        return result;                                                                             \
    }
__SPU_CIRCULAR(_sinf4, __sine)
__SPU_CIRCULAR(_cosf4, __cosine)
__SPU_CIRCULAR(_tanf4, _divf4(__sine, __cosine))

/* The point is mirrored into the first octant, and turned back by pi/4 if that is nearer. */
__SPU_F4 _atan2f4(vec_float4 __y, vec_float4 __x)
{
    vec_uint4 __steep = spu_cmpabsgt(__y, __x), __turned;
    vec_float4 __along = _fabsf4(spu_sel(__x, __y, __steep)),
               __off = _fabsf4(spu_sel(__y, __x, __steep));
    vec_float4 __t, __z, __angle;

    __turned = spu_cmpgt(__off, spu_mul(__along, __SPU_FLOATS(M_SQRT2 - 1)));
    __t = _divf4(spu_sel(__off, spu_sub(__off, __along), __turned),
                 spu_sel(__along, spu_add(__off, __along), __turned));
    __z = spu_mul(__t, __t);
    __angle = __SPU_TERM(1. / 13, __z, __SPU_TERM(-1. / 15, __z, __SPU_FLOATS(1. / 17)));
    __angle = __SPU_TERM(-1. / 7, __z, __SPU_TERM(1. / 9, __z, __SPU_TERM(-1. / 11, __z, __angle)));
    __angle = spu_madd(__SPU_TERM(-1. / 3, __z, __SPU_TERM(1. / 5, __z, __angle)),
                       spu_mul(__z, __t), __t);
    __angle = spu_add(__angle, spu_and(__SPU_FLOATS(M_PI_4), (vec_float4)__turned));
    __angle = spu_sel(__angle, spu_sub(__SPU_FLOATS(M_PI_2), __angle), __steep);
    __angle = spu_sel(__angle, spu_sub(__SPU_FLOATS(M_PI), __angle), _signbitf4(__x));
    return _copysignf4(__angle, __y);
}

__SPU_F4 _atanf4(vec_float4 __x) { return _atan2f4(__x, __SPU_FLOATS(1)); }

#define __SPU_FROM_SIDE(name, y, x)                                                                \
    __SPU_F4 name(vec_float4 __x)                                                                  \
    {                                                                                              \
        vec_float4 __other = _sqrtf4(spu_nmsub(__x, __x, __SPU_FLOATS(1)));                        \
        return spu_sel(_atan2f4(y, x), __SPU_NAN_F4, spu_cmpabsgt(__x, __SPU_FLOATS(1)));          \
    }
__SPU_FROM_SIDE(_asinf4, __x, __other)
__SPU_FROM_SIDE(_acosf4, __other, __x)

/* An element at a time. */

#define __SPU_EACH(Result, name, element, ...)                                                     \
    __SPU_INLINE Result name(__VA_ARGS__)                                                          \
    {                                                                                              \
        Result __d;                                                                                \
        unsigned int __i;                                                                          \
                                                                                                   \
        for (__i = 0; __i < sizeof __d / sizeof __d[0]; __i++)                                     \
            __d[__i] = element;                                                                    \
        return __d;                                                                                \
    }
#define __SPU_EACH_F1(name) __SPU_EACH(vec_float4, _##name##f4, name##f(__x[__i]), vec_float4 __x)
#define __SPU_EACH_F2(name)                                                                        \
    __SPU_EACH(vec_float4, _##name##f4, name##f(__x[__i], __y[__i]), vec_float4 __x, vec_float4 __y)
#define __SPU_EACH_D1(name) __SPU_EACH(vec_double2, _##name##d2, name(__x[__i]), vec_double2 __x)
#define __SPU_EACH_D2(name)                                                                        \
    __SPU_EACH(vec_double2, _##name##d2, name(__x[__i], __y[__i]), vec_double2 __x, vec_double2 __y)
#define __SPU_EACH_TO_INTEGER(name)                                                                \
    __SPU_EACH(vec_llong2, _##name##d2, name(__x[__i]), vec_double2 __x)

__SPU_EACH_F1(acosh) __SPU_EACH_F1(asinh) __SPU_EACH_F1(atanh) __SPU_EACH_F1(erf)
__SPU_EACH_F1(erfc) __SPU_EACH_F1(lgamma) __SPU_EACH_F1(tgamma)
__SPU_EACH_F2(fmod) __SPU_EACH_F2(remainder)

__SPU_EACH_D1(acos) __SPU_EACH_D1(acosh) __SPU_EACH_D1(asin) __SPU_EACH_D1(asinh)
__SPU_EACH_D1(atan) __SPU_EACH_D1(atanh) __SPU_EACH_D1(cbrt) __SPU_EACH_D1(ceil)
__SPU_EACH_D1(cos) __SPU_EACH_D1(cosh) __SPU_EACH_D1(erf) __SPU_EACH_D1(erfc) __SPU_EACH_D1(exp)
__SPU_EACH_D1(exp2) __SPU_EACH_D1(expm1) __SPU_EACH_D1(floor) __SPU_EACH_D1(lgamma)
__SPU_EACH_D1(log) __SPU_EACH_D1(log10) __SPU_EACH_D1(log1p) __SPU_EACH_D1(log2)
__SPU_EACH_D1(logb) __SPU_EACH_D1(round)
__SPU_EACH_D1(sin) __SPU_EACH_D1(sinh) __SPU_EACH_D1(tan) __SPU_EACH_D1(tanh)
__SPU_EACH_D1(tgamma) __SPU_EACH_D1(trunc)
__SPU_EACH_D2(atan2) __SPU_EACH_D2(fmod) __SPU_EACH_D2(hypot) __SPU_EACH_D2(nextafter)
__SPU_EACH_D2(pow) __SPU_EACH_D2(remainder)
__SPU_EACH_TO_INTEGER(fpclassify) __SPU_EACH_TO_INTEGER(ilogb)
__SPU_EACH_TO_INTEGER(llround)

/* Each element has a rounding mode of its own. The empty statements keep the sums where they are,
   after any change of mode. */
__SPU_D2 _rintd2(vec_double2 __x)
{
    vec_double2 __shift = _copysignd2(spu_splats(4503599627370496.0), __x), __whole;

    __asm__ __volatile__("" : "+r"(__shift));
    __whole = spu_sub(spu_add(__x, __shift), __shift);
    __asm__ __volatile__("" : "+r"(__whole));
    return spu_sel(__x, _copysignd2(__whole, __x), spu_cmpabsgt(__shift, __x));
}

__SPU_D2 _nearbyintd2(vec_double2 __x)
{
    vec_uint4 __flags = spu_mffpscr();

    __x = _rintd2(__x);
    spu_mtfpscr(__flags);
    return __x;
}

__SPU_INLINE vec_llong2 _llrintd2(vec_double2 __x) { return _llroundd2(_rintd2(__x)); }

__SPU_INLINE int __spu_within_int(long long __n)
{
    return __n > 9999 ? 9999 : __n < -9999 ? -9999 : (int)__n;
}
__SPU_EACH(vec_double2, _ldexpd2, ldexp(__x[__i], __spu_within_int(__n[__i])), vec_double2 __x,
           vec_llong2 __n)
__SPU_D2 _scalbllnd2(vec_double2 __x, vec_llong2 __twos) { return _ldexpd2(__x, __twos); }

__SPU_EACH(vec_double2, _modfd2, modf(__x[__i], (double *)__whole + __i), vec_double2 __x,
           vec_double2 *__whole)
__SPU_EACH(vec_float4, _remquof4, remquof(__x[__i], __y[__i], (int *)__bits + __i), vec_float4 __x,
           vec_float4 __y, vec_int4 *__bits)

__SPU_D2 _frexpd2(vec_double2 __x, vec_llong2 *__exponent)
{
    int __first, __second;
    vec_double2 __fraction = {frexp(__x[0], &__first), frexp(__x[1], &__second)};

    *__exponent = (vec_llong2){__first, __second};
    return __fraction;
}

__SPU_D2 _remquod2(vec_double2 __x, vec_double2 __y, vec_llong2 *__bits)
{
    int __first, __second;
    vec_double2 __left = {remquo(__x[0], __y[0], &__first), remquo(__x[1], __y[1], &__second)};

    *__bits = (vec_llong2){__first, __second};
    return __left;
}

__SPU_INLINE void _sincosd2(vec_double2 __x, vec_double2 *__sine, vec_double2 *__cosine)
{
    *__sine = _sind2(__x);
    *__cosine = _cosd2(__x);
}

__SPU_INLINE llroundf4_t _llrintf4(vec_float4 __x)
{
    llroundf4_t __whole = {
        {{llrintf(__x[0]), llrintf(__x[1])}, {llrintf(__x[2]), llrintf(__x[3])}}};
    return __whole;
}

__SPU_INLINE llroundf4_t _llroundf4(vec_float4 __x) { return _llrintf4(_roundf4(__x)); }

#endif
