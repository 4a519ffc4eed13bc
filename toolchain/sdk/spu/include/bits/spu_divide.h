/* Division from the reciprocal estimate, for the compiler's support routines and simdmath.h. */
#ifndef _BITS_SPU_DIVIDE_H
#define _BITS_SPU_DIVIDE_H

#include <spu_intrinsics.h>

/* One Newton step on the 12-bit estimate: at most 2 units in the last place below 1/x. */
__SPU_INLINE vec_float4 __spu_reciprocal(vec_float4 __x)
{
    vec_float4 __estimate = spu_re(__x);
    return spu_madd(spu_nmsub(__x, __estimate, spu_splats(1.0f)), __estimate, __estimate);
}

/* The reciprocal is made a little too small, so that no partial quotient is too large. The first
   has 20 good bits, and the second leaves the sum short by at most 1. */
__SPU_INLINE vec_uint4 __spu_divide_words(vec_uint4 __n, vec_uint4 __d, vec_uint4 *__remainder)
{
    vec_float4 __inverse = (vec_float4)spu_add((vec_uint4)__spu_reciprocal(spu_convtf(__d, 0)), -3);
    vec_uint4 __coarse = spu_convtu(spu_mul(spu_convtf(__n, 0), __inverse), 0);
    vec_uint4 __left = __n - __coarse * __d;
    vec_uint4 __fine = spu_convtu(spu_mul(spu_convtf(__left, 0), __inverse), 0);
    vec_uint4 __done;

    __left -= spu_mulo((vec_ushort8)__fine, (vec_ushort8)__d);
    __left -= (vec_uint4)spu_mulh((vec_short8)__d, (vec_short8)__fine);
    __done = spu_cmpgt(__d, __left);
    *__remainder = spu_sel(__left - __d, __left, __done);
    return spu_add(__coarse + __fine, 1) + __done;
}

/* Divides doubles, rounding to nearest. Sets the upper word of an element of *doubt if that
   quotient cannot be trusted: an operand or the result is special or near the ends of the range,
   or the exact value is almost halfway between two doubles. */
__SPU_INLINE vec_double2 __spu_divide_doubles(vec_double2 __x, vec_double2 __y, vec_uint4 *__doubt)
{
    const vec_uint4 __exponent = {0x7ff00000, 0, 0x7ff00000, 0};
    const vec_uint4 __scale = {0xfff00000, 0, 0xfff00000, 0};
    const vec_double2 __one = {1.0, 1.0};
    vec_double2 __a = spu_sel(__x, __one, __scale), __b = spu_sel(__y, __one, __scale);
    vec_float4 __narrow =
        spu_sel((vec_float4)spu_slqw(__y, 3), spu_splats(1.0f), spu_splats(0xff800000));
    vec_double2 __inverse = spu_extend(__spu_reciprocal(__narrow));
    vec_double2 __error = spu_nmsub(__b, __inverse, __one), __q = spu_mul(__a, __inverse);
    vec_uint4 __x_exponent = (vec_uint4)__x & __exponent,
              __y_exponent = (vec_uint4)__y & __exponent;
    vec_uint4 __missed, __half_unit;

    __q = spu_madd(__q, __error, __q);
    __inverse = spu_madd(__inverse, __error, __inverse);
    __q = spu_madd(spu_nmsub(__b, __q, __a), __inverse, __q);

    __missed = spu_and((vec_uint4)spu_nmsub(__b, __q, __a), 0x7fffffff);
    __half_unit = spu_add((vec_uint4)__b, -((1023 + 53) << 20)) + ((vec_uint4)__q & __exponent);
    *__doubt = ~spu_cmpgt(__half_unit, __missed) |
               spu_cmpgt(spu_add(__x_exponent, -(523 << 20)), 1000 << 20) |
               spu_cmpgt(spu_add(__y_exponent, -(523 << 20)), 1000 << 20);
    return (vec_double2)((vec_uint4)__q +
                         (((vec_uint4)__x & __scale) - ((vec_uint4)__y & __scale)));
}

#endif
