/* Comparisons of doubles, for the first Cell, which has no instructions for them. Each helper's
   answer is in the upper word of a doubleword, until __spu_upper_words copies it to both. */

__SPU_INLINE vec_uint4 __spu_same64(vec_uint4 __a, vec_uint4 __b)
{
    vec_uint4 __equal = spu_cmpeq(__a, __b);
    return __equal & spu_rlqwbyte(__equal, 4);
}

__SPU_INLINE vec_uint4 __spu_above64(vec_uint4 __a, vec_uint4 __b)
{
    vec_uint4 __above = spu_cmpgt(__a, __b);
    return __above | (spu_cmpeq(__a, __b) & spu_rlqwbyte(__above, 4));
}

__SPU_INLINE vec_uint4 __spu_magnitude(vec_double2 __a)
{
    return (vec_uint4)__a & (vec_uint4){0x7fffffff, ~0u, 0x7fffffff, ~0u};
}

__SPU_INLINE vec_uint4 __spu_is_nan(vec_double2 __a)
{
    return __spu_above64(__spu_magnitude(__a), (vec_uint4){0x7ff00000, 0, 0x7ff00000, 0});
}

__SPU_INLINE vec_uint4 __spu_are_zeros(vec_double2 __a, vec_double2 __b)
{
    return __spu_same64(__spu_magnitude(spu_or(__a, __b)), spu_splats(0u));
}

/* Bits that order as unsigned numbers the way that the doubles do, with -0 just below +0. */
__SPU_INLINE vec_uint4 __spu_rank(vec_double2 __a)
{
    vec_uint4 __negative = (vec_uint4)__spu_upper_words(spu_rlmaska((vec_uint4)__a, -31));
    return (vec_uint4)__a ^ (__negative | (vec_uint4){0x80000000, 0, 0x80000000, 0});
}

__SPU_GENERIC vec_ullong2 spu_cmpeq(vec_double2 __a, vec_double2 __b)
{
    vec_uint4 __same = __spu_same64((vec_uint4)__a, (vec_uint4)__b);
    return __spu_upper_words((__same & ~__spu_is_nan(__a)) | __spu_are_zeros(__a, __b));
}

__SPU_GENERIC vec_ullong2 spu_cmpgt(vec_double2 __a, vec_double2 __b)
{
    vec_uint4 __never = __spu_is_nan(__a) | __spu_is_nan(__b) | __spu_are_zeros(__a, __b);
    return __spu_upper_words(__spu_above64(__spu_rank(__a), __spu_rank(__b)) & ~__never);
}

__SPU_GENERIC vec_ullong2 spu_cmpabseq(vec_double2 __a, vec_double2 __b)
{
    vec_uint4 __same = __spu_same64(__spu_magnitude(__a), __spu_magnitude(__b));
    return __spu_upper_words(__same & ~__spu_is_nan(__a));
}

__SPU_GENERIC vec_ullong2 spu_cmpabsgt(vec_double2 __a, vec_double2 __b)
{
    vec_uint4 __above = __spu_above64(__spu_magnitude(__a), __spu_magnitude(__b));
    return __spu_upper_words(__above & ~__spu_is_nan(__a));
}

__SPU_INLINE vec_ullong2 spu_testsv(vec_double2 __a, int __wanted)
{
    vec_uint4 __size = __spu_magnitude(__a);
    vec_uint4 __zero = __spu_same64(__size, spu_splats(0u));
    vec_uint4 __denormal = spu_cmpgt(spu_splats(0x00100000u), __size) & ~__zero;
    vec_uint4 __infinite = __spu_same64(__size, (vec_uint4){0x7ff00000, 0, 0x7ff00000, 0});
    vec_uint4 __kind = spu_and(__denormal, SPU_SV_POS_DENORM) | spu_and(__zero, SPU_SV_POS_ZERO) |
                       spu_and(__infinite, SPU_SV_POS_INFINITY);

    /* Each negative kind's flag is half the positive one's. */
    __kind = spu_rlmask(__kind, spu_rlmaska((vec_uint4)__a, -31));
    __kind |= spu_and(__spu_is_nan(__a), SPU_SV_NAN);
    return __spu_upper_words(spu_cmpgt(spu_and(__kind, __wanted), 0));
}
