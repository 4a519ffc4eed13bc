/* The inline functions of simdmath.h whose results are exact, or rounded just once. */
#ifndef _BITS_SIMDMATH_EXACT_H
#define _BITS_SIMDMATH_EXACT_H

#include <bits/spu_divide.h>
#include <simdmath.h>

#define __SPU_F4 __SPU_INLINE vec_float4
#define __SPU_D2 __SPU_INLINE vec_double2
#define __SPU_FLOATS(x) spu_splats((float)(x))
#define __SPU_SIGN_F4 spu_splats(0x80000000u)
#define __SPU_SIGN_D2 spu_splats(0x8000000000000000ull)
/* IEEE's bits, so that a result outside a function's domain prints as nan or inf. */
#define __SPU_NAN_F4 ((vec_float4)spu_splats(0x7fc00000u))
#define __SPU_HUGE_F4 ((vec_float4)spu_splats(0x7f800000u))

/* What is the same for both types. */
#define __SPU_EITHER(V, Mask, suffix, sign)                                                        \
    __SPU_INLINE V _fabs##suffix(V __x) { return spu_andc(__x, (V)sign); }                         \
    __SPU_INLINE V _negate##suffix(V __x) { return spu_xor(__x, (V)sign); }                        \
    __SPU_INLINE V _copysign##suffix(V __x, V __y) { return spu_sel(__x, __y, sign); }             \
    __SPU_INLINE V _fma##suffix(V __x, V __y, V __z) { return spu_madd(__x, __y, __z); }           \
    __SPU_INLINE Mask _isequal##suffix(V __x, V __y) { return spu_cmpeq(__x, __y); }               \
    __SPU_INLINE Mask _isgreater##suffix(V __x, V __y) { return spu_cmpgt(__x, __y); }             \
    __SPU_INLINE Mask _isless##suffix(V __x, V __y) { return spu_cmpgt(__y, __x); }                \
    __SPU_INLINE Mask _isunordered##suffix(V __x, V __y)                                           \
    {                                                                                              \
        return _isnan##suffix(__x) | _isnan##suffix(__y);                                          \
    }                                                                                              \
    __SPU_INLINE Mask _isgreaterequal##suffix(V __x, V __y)                                        \
    {                                                                                              \
        return ~(spu_cmpgt(__y, __x) | _isunordered##suffix(__x, __y));                            \
    }                                                                                              \
    __SPU_INLINE Mask _islessequal##suffix(V __x, V __y)                                           \
    {                                                                                              \
        return _isgreaterequal##suffix(__y, __x);                                                  \
    }                                                                                              \
    __SPU_INLINE Mask _islessgreater##suffix(V __x, V __y)                                         \
    {                                                                                              \
        return spu_cmpgt(__x, __y) | spu_cmpgt(__y, __x);                                          \
    }                                                                                              \
    __SPU_INLINE Mask _isfinite##suffix(V __x)                                                     \
    {                                                                                              \
        return ~(_isnan##suffix(__x) | _isinf##suffix(__x));                                       \
    }                                                                                              \
    __SPU_INLINE Mask _isnormal##suffix(V __x)                                                     \
    {                                                                                              \
        return _isfinite##suffix(__x) & ~_is0denorm##suffix(__x);                                  \
    }                                                                                              \
    __SPU_INLINE V _fmax##suffix(V __x, V __y)                                                     \
    {                                                                                              \
        return spu_sel(__x, __y, spu_cmpgt(__y, __x) | _isnan##suffix(__x));                       \
    }                                                                                              \
    __SPU_INLINE V _fmin##suffix(V __x, V __y)                                                     \
    {                                                                                              \
        return spu_sel(__x, __y, spu_cmpgt(__x, __y) | _isnan##suffix(__x));                       \
    }                                                                                              \
    __SPU_INLINE V _fdim##suffix(V __x, V __y)                                                     \
    {                                                                                              \
        return spu_andc(spu_sub(__x, __y), (V)_islessequal##suffix(__x, __y));                     \
    }

/* Floats. */

__SPU_INLINE vec_uint4 _isnanf4(vec_float4 __x) { return spu_and((vec_uint4)__x, 0); }
__SPU_INLINE vec_uint4 _isinff4(vec_float4 __x) { return spu_and((vec_uint4)__x, 0); }
__SPU_INLINE vec_uint4 _is0denormf4(vec_float4 __x) { return spu_cmpeq(__x, __SPU_FLOATS(0)); }
__SPU_INLINE vec_uint4 _signbitf4(vec_float4 __x) { return spu_rlmaska((vec_uint4)__x, -31); }
__SPU_EITHER(vec_float4, vec_uint4, f4, __SPU_SIGN_F4)

__SPU_INLINE vec_int4 _fpclassifyf4(vec_float4 __x)
{
    vec_int4 __small = spu_sel(spu_splats(FP_SUBNORMAL), spu_splats(FP_ZERO),
                               spu_cmpeq((vec_uint4)_fabsf4(__x), 0));
    return spu_sel(spu_splats(FP_NORMAL), __small, _is0denormf4(__x));
}

__SPU_INLINE vec_int4 __spu_exponents(vec_float4 __x)
{
    return spu_add(spu_rlmask((vec_int4)_fabsf4(__x), -23), -127);
}

__SPU_F4 __spu_powers_of_two(vec_int4 __n) { return (vec_float4)spu_sl(spu_add(__n, 127), 23); }

__SPU_INLINE vec_int4 __spu_clamp_words(vec_int4 __n, int __least, int __most)
{
    __n = spu_sel(__n, spu_splats(__most), spu_cmpgt(__n, __most));
    return spu_sel(spu_splats(__least), __n, spu_cmpgt(__n, __least));
}

__SPU_INLINE vec_int4 _ilogbf4(vec_float4 __x)
{
    return spu_sel(__spu_exponents(__x), spu_splats(FP_ILOGB0), _is0denormf4(__x));
}

__SPU_F4 _logbf4(vec_float4 __x)
{
    return spu_sel(spu_convtf(__spu_exponents(__x), 0), _negatef4(__SPU_HUGE_F4),
                   _is0denormf4(__x));
}

__SPU_F4 _frexpf4(vec_float4 __x, vec_int4 *__exponent)
{
    *__exponent = spu_andc(spu_add(__spu_exponents(__x), 1), (vec_int4)_is0denormf4(__x));
    return (vec_float4)((vec_uint4)__x - (vec_uint4)spu_sl(*__exponent, 23));
}

__SPU_F4 _ldexpf4(vec_float4 __x, vec_int4 __twos)
{
    vec_int4 __first = __spu_clamp_words(__twos, -126, 127);
    vec_int4 __second = __spu_clamp_words(__twos - __first, -127, 128);

    return spu_mul(spu_mul(__x, __spu_powers_of_two(__first)), __spu_powers_of_two(__second));
}

__SPU_F4 _scalbnf4(vec_float4 __x, vec_int4 __twos) { return _ldexpf4(__x, __twos); }

/* From 2^23 up, every float is whole. */
__SPU_F4 _truncf4(vec_float4 __x)
{
    return spu_sel(spu_convtf(spu_convts(__x, 0), 0), __x,
                   spu_cmpabsgt(__x, __SPU_FLOATS(1 << 23)) | __SPU_SIGN_F4);
}

__SPU_F4 _floorf4(vec_float4 __x)
{
    vec_float4 __whole = _truncf4(__x);
    return spu_sel(__whole, spu_sub(__whole, __SPU_FLOATS(1)), spu_cmpgt(__whole, __x));
}

__SPU_F4 _ceilf4(vec_float4 __x) { return _negatef4(_floorf4(_negatef4(__x))); }

/* The sum is truncated, so it never reaches the next whole number too early. */
__SPU_F4 _roundf4(vec_float4 __x)
{
    return _copysignf4(_truncf4(spu_add(_fabsf4(__x), __SPU_FLOATS(0.5))), __x);
}

/* The only rounding mode of floats is towards zero. */
__SPU_F4 _rintf4(vec_float4 __x) { return _truncf4(__x); }
__SPU_F4 _nearbyintf4(vec_float4 __x) { return _truncf4(__x); }
__SPU_INLINE vec_int4 _irintf4(vec_float4 __x) { return spu_convts(__x, 0); }
__SPU_INLINE vec_int4 _iroundf4(vec_float4 __x) { return spu_convts(_roundf4(__x), 0); }

__SPU_F4 _modff4(vec_float4 __x, vec_float4 *__whole)
{
    *__whole = _truncf4(__x);
    return _copysignf4(spu_sub(__x, *__whole), __x);
}

/* The neighbours of zero are the smallest normal numbers. */
__SPU_F4 _nextafterf4(vec_float4 __x, vec_float4 __towards)
{
    vec_uint4 __shrinks = spu_cmpgt(__x, __towards) ^ _signbitf4(__x);
    vec_float4 __next = (vec_float4)((vec_uint4)__x + spu_or(__shrinks, 1));

    __next = spu_andc(__next, (vec_float4)(_is0denormf4(__next) & ~__SPU_SIGN_F4));
    __next = spu_sel(__next, _copysignf4(__SPU_FLOATS(__FLT_MIN__), __towards), _is0denormf4(__x));
    return spu_sel(__next, __towards, spu_cmpeq(__x, __towards));
}

__SPU_F4 _divf4(vec_float4 __x, vec_float4 __y) { return __x / __y; }
__SPU_F4 _recipf4(vec_float4 __x) { return __SPU_FLOATS(1) / __x; }

__SPU_F4 _rsqrtf4(vec_float4 __x)
{
    vec_float4 __estimate = spu_rsqrte(__x);
    vec_float4 __error = spu_nmsub(spu_mul(__x, __estimate), __estimate, __SPU_FLOATS(1));

    return spu_madd(__error, spu_mul(__estimate, __SPU_FLOATS(0.5)), __estimate);
}

/* The exact root, truncated. It is found for a number between 1 and 4, and then scaled. */
__SPU_F4 _sqrtf4(vec_float4 __x)
{
    vec_float4 __m =
        (vec_float4)spu_add(spu_and(spu_add((vec_uint4)__x, 1 << 23), 0xffffff), 127 << 23);
    vec_float4 __estimate = spu_rsqrte(__m), __half = spu_mul(__estimate, __SPU_FLOATS(0.5));
    vec_float4 __root = spu_mul(__m, __estimate), __above;
    vec_int4 __bits;

    __root = spu_madd(spu_nmsub(__root, __root, __m), __half, __root);
    __root = spu_madd(spu_nmsub(__root, __root, __m), __half, __root);
    __above = (vec_float4)spu_add((vec_int4)__root, 1);
    __bits = (vec_int4)__above + spu_rlmaska((vec_int4)__x - (vec_int4)__m, -1);
    __bits += (vec_int4)(_signbitf4(spu_nmsub(__above, __above, __m)) +
                         _signbitf4(spu_nmsub(__root, __root, __m)));
    __root = spu_sel((vec_float4)__bits, __SPU_NAN_F4, _signbitf4(__x));
    return spu_andc(__root, (vec_float4)_is0denormf4(__x));
}

/* These give up a few bits, or the ends of the range, for speed. */
__SPU_F4 _recipf4_fast(vec_float4 __x) { return __spu_reciprocal(__x); }
__SPU_F4 _divf4_fast(vec_float4 __x, vec_float4 __y) { return spu_mul(__x, __spu_reciprocal(__y)); }
__SPU_F4 _sqrtf4_fast(vec_float4 __x) { return spu_mul(__x, _rsqrtf4(__x)); }
__SPU_F4 _floorf4_fast(vec_float4 __x) { return _floorf4(__x); }
__SPU_F4 _ceilf4_fast(vec_float4 __x) { return _ceilf4(__x); }
__SPU_F4 _fmodf4_fast(vec_float4 __x, vec_float4 __y)
{
    return spu_nmsub(_truncf4(__x / __y), __y, __x);
}

/* Doubles. */

__SPU_INLINE vec_ullong2 _isnand2(vec_double2 __x) { return spu_testsv(__x, SPU_SV_NAN); }
__SPU_INLINE vec_ullong2 _isinfd2(vec_double2 __x)
{
    return spu_testsv(__x, SPU_SV_NEG_INFINITY | SPU_SV_POS_INFINITY);
}

__SPU_INLINE vec_ullong2 _is0denormd2(vec_double2 __x)
{
    return __spu_upper_words(spu_cmpeq(spu_and((vec_uint4)__x, 0x7ff00000), 0));
}

__SPU_INLINE vec_ullong2 _signbitd2(vec_double2 __x)
{
    return __spu_upper_words(spu_rlmaska((vec_uint4)__x, -31));
}

__SPU_EITHER(vec_double2, vec_ullong2, d2, __SPU_SIGN_D2)

__SPU_D2 _divd2(vec_double2 __x, vec_double2 __y)
{
    vec_uint4 __doubt;
    vec_double2 __quotient = __spu_divide_doubles(__x, __y, &__doubt);

    if (__builtin_expect(spu_gather(__doubt)[0] & 10, 0))
        return (vec_double2){__x[0] / __y[0], __x[1] / __y[1]};
    return __quotient;
}

/* Newton's method from the estimate of floats, and Tuckerman's test for the last bit. */
__SPU_D2 _sqrtd2(vec_double2 __x)
{
    const vec_uint4 __odd = {1 << 20, 0, 1 << 20, 0}, __kept = {0x1fffff, ~0u, 0x1fffff, ~0u};
    const vec_double2 __one = {1, 1}, __half = {0.5, 0.5},
                      __unit = {__DBL_EPSILON__, __DBL_EPSILON__};
    vec_double2 __m = (vec_double2)((((vec_uint4)__x + __odd) & __kept) + (vec_uint4)__one);
    vec_double2 __inverse = spu_extend(_rsqrtf4(spu_roundtf(__m)));
    vec_double2 __root = spu_mul(__m, __inverse), __slope = spu_mul(__inverse, __half);
    vec_double2 __error = spu_nmsub(__root, __slope, __half), __above, __below;
    vec_ullong2 __too_low, __high_enough, __unchanged;

    __root = spu_madd(__root, __error, __root);
    __slope = spu_madd(__slope, __error, __slope);
    __root = spu_madd(spu_nmsub(__root, __root, __m), __slope, __root);
    __above = spu_add(__root, __unit);
    __below = spu_sub(__root, __unit);
    __too_low = __spu_upper_words(spu_cmpgt((vec_int4)spu_nmsub(__root, __above, __m), 0));
    __high_enough = __spu_upper_words(spu_cmpgt((vec_int4)spu_nmsub(__root, __below, __m), 0));
    __root = spu_sel(__below, spu_sel(__root, __above, __too_low), __high_enough);
    __root = (vec_double2)((vec_int4)__root + spu_rlmaska((vec_int4)__x - (vec_int4)__m, -1));

    __unchanged = __spu_upper_words(spu_cmpgt((vec_int4)__x, 0x7fefffff)) | _is0denormd2(__x);
    return spu_sel(spu_sel(__root, spu_splats(NAN), _signbitd2(__x)), __x, __unchanged);
}

__SPU_D2 _recipd2(vec_double2 __x) { return _divd2(spu_splats(1.0), __x); }
__SPU_D2 _rsqrtd2(vec_double2 __x) { return _recipd2(_sqrtd2(__x)); }

/* Integers. A divisor of zero gives a quotient of zero. */

__SPU_INLINE vec_int4 __spu_negated_where(vec_uint4 __mask, vec_int4 __n)
{
    return spu_sub(__n ^ (vec_int4)__mask, (vec_int4)__mask);
}

__SPU_INLINE vec_int4 _negatei4(vec_int4 __n) { return spu_sub(0, __n); }
__SPU_INLINE vec_int4 _absi4(vec_int4 __n)
{
    return spu_sel(_negatei4(__n), __n, spu_cmpgt(__n, 0));
}
__SPU_INLINE vec_llong2 _negatell2(vec_llong2 __n) { return (vec_llong2)(-(vec_ullong2)__n); }
__SPU_INLINE vec_llong2 _llabsi2(vec_llong2 __n)
{
    return spu_sel(__n, _negatell2(__n), _signbitd2((vec_double2)__n));
}

__SPU_INLINE divu4_t _divu4(vec_uint4 __n, vec_uint4 __d)
{
    divu4_t __result;

    __result.quot = spu_andc(__spu_divide_words(__n, __d, &__result.rem), spu_cmpeq(__d, 0));
    return __result;
}

__SPU_INLINE divi4_t _divi4(vec_int4 __n, vec_int4 __d)
{
    divu4_t __sizes = _divu4((vec_uint4)_absi4(__n), (vec_uint4)_absi4(__d));
    divi4_t __result = {
        __spu_negated_where(spu_rlmaska((vec_uint4)(__n ^ __d), -31), (vec_int4)__sizes.quot),
        __spu_negated_where(spu_rlmaska((vec_uint4)__n, -31), (vec_int4)__sizes.rem)};

    return __result;
}

#define __SPU_DIVIDE_DOUBLEWORDS(name, V)                                                          \
    __SPU_INLINE name##_t _##name(V __n, V __d)                                                    \
    {                                                                                              \
        name##_t __result;                                                                         \
                                                                                                   \
        __result.quot = (V){__d[0] ? __n[0] / __d[0] : 0, __d[1] ? __n[1] / __d[1] : 0};           \
        __result.rem = __n - __result.quot * __d;                                                  \
        return __result;                                                                           \
    }
__SPU_DIVIDE_DOUBLEWORDS(lldivi2, vec_llong2)
__SPU_DIVIDE_DOUBLEWORDS(lldivu2, vec_ullong2)

#endif
