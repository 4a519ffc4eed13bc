/* AltiVec's intrinsics in terms of the SPU's: chapter 5 of the language extensions. A boolean or
   pixel vector is the unsigned one. Floats behave as the SPU's, and nothing records saturation. */
#ifndef _VMX2SPU_H
#define _VMX2SPU_H

#include <bits/simdmath_inline.h>

#ifdef __cplusplus
extern "C++" {
#endif

#define __VMX_INTEGERS(each) __SPU_BYTES(each) __SPU_HALVES(each) __SPU_WORDS(each)
#define __VMX_ALL(each) __VMX_INTEGERS(each) each(vec_float4, float, vec_uint4)
#define __VMX_SIGNED(each)                                                                         \
    each(vec_char16, signed char, vec_uchar16) each(vec_short8, short, vec_ushort8)                \
    each(vec_int4, int, vec_uint4)
#define __VMX_UNSIGNED(each) each(vec_uchar16) each(vec_ushort8) each(vec_uint4)

#define __VMX1(Result, name, A, value) __SPU_GENERIC Result name(A __a) { return (Result)(value); }
#define __VMX2(Result, name, A, B, value)                                                          \
    __SPU_GENERIC Result name(A __a, B __b) { return (Result)(value); }
#define __VMX3(Result, name, A, B, C, value)                                                       \
    __SPU_GENERIC Result name(A __a, B __b, C __c) { return (Result)(value); }

#include <bits/vmx_movement.h>

/* What is the same for every type. */

#define __VMX_COMMON(V, S, U)                                                                      \
    __VMX2(V, vec_and, V, V, spu_and(__a, __b))                                                    \
    __VMX2(V, vec_andc, V, V, spu_andc(__a, __b))                                                  \
    __VMX2(V, vec_or, V, V, spu_or(__a, __b))                                                      \
    __VMX2(V, vec_nor, V, V, spu_nor(__a, __b))                                                    \
    __VMX2(V, vec_xor, V, V, spu_xor(__a, __b))                                                    \
    __VMX2(U, vec_cmpeq, V, V, spu_cmpeq(__a, __b))                                                \
    __VMX2(U, vec_cmpgt, V, V, spu_cmpgt(__a, __b))                                                \
    __VMX2(U, vec_cmplt, V, V, spu_cmpgt(__b, __a))                                                \
    __VMX2(U, vec_cmpge, V, V, ~spu_cmpgt(__b, __a))                                               \
    __VMX2(U, vec_cmple, V, V, ~spu_cmpgt(__a, __b))                                               \
    __VMX2(V, vec_max, V, V, spu_sel(__b, __a, spu_cmpgt(__a, __b)))                               \
    __VMX2(V, vec_min, V, V, spu_sel(__a, __b, spu_cmpgt(__a, __b)))
__VMX_ALL(__VMX_COMMON)

/* Integers. */

#define __VMX_COUNT(U, S, count) spu_and((U)(count), 8 * sizeof(S) - 1)
#define __VMX_MODULAR(V, S, U)                                                                     \
    __VMX2(V, vec_add, V, V, (U)__a + (U)__b)                                                      \
    __VMX2(V, vec_sub, V, V, (U)__a - (U)__b)                                                      \
    __VMX2(V, vec_avg, V, V, (__a | __b) - ((__a ^ __b) >> spu_splats((S)1)))                      \
    __VMX2(V, vec_sl, V, vec_uint4, (U)__a << __VMX_COUNT(U, S, __b))                              \
    __VMX2(V, vec_sr, V, vec_uint4, (U)__a >> __VMX_COUNT(U, S, __b))                              \
    __VMX2(V, vec_rl, V, vec_uint4, vec_sl(__a, __b) | vec_sr(__a, -(U)__b))
__VMX_INTEGERS(__VMX_MODULAR)

#define __VMX_SATURATE_UNSIGNED(V)                                                                 \
    __VMX2(V, vec_adds, V, V, (__a + __b) | spu_cmpgt(__b, ~__a))                                  \
    __VMX2(V, vec_subs, V, V, (__a - __b) & spu_cmpgt(__a, __b))
__VMX_UNSIGNED(__VMX_SATURATE_UNSIGNED)

/* Where the sign bit of `overflows` is set, the limit on the side of `a` replaces `wrapped`. */
#define __VMX_LIMITED(V, S, a, wrapped, overflows)                                                 \
    spu_sel(wrapped, spu_xor((V)~spu_cmpgt(a, -1), (int)(~0u >> (33 - 8 * sizeof(S)))),            \
            ~spu_cmpgt(overflows, -1))
#define __VMX_SATURATE_SIGNED(V, S, U)                                                             \
    __VMX2(V, vec_adds, V, V,                                                                      \
           __VMX_LIMITED(V, S, __a, vec_add(__a, __b), ~(__a ^ __b) & (__a ^ vec_add(__a, __b))))  \
    __VMX2(V, vec_subs, V, V,                                                                      \
           __VMX_LIMITED(V, S, __a, vec_sub(__a, __b), (__a ^ __b) & (__a ^ vec_sub(__a, __b))))   \
    __VMX1(V, vec_abs, V, vec_max(__a, (V)(-(U)__a)))                                              \
    __VMX1(V, vec_abss, V, vec_max(__a, vec_subs(spu_splats((S)0), __a)))                          \
    __VMX2(V, vec_sra, V, vec_uint4, __a >> (V)__VMX_COUNT(U, S, __b))                             \
    __VMX2(U, vec_sra, U, vec_uint4, vec_sra((V)__a, __b))
__VMX_SIGNED(__VMX_SATURATE_SIGNED)

__VMX2(vec_uint4, vec_addc, vec_uint4, vec_uint4, spu_genc(__a, __b))
__VMX2(vec_uint4, vec_subc, vec_uint4, vec_uint4, spu_genb(__a, __b))

/* Narrowing with saturation. */
#define __VMX_PACKS(name, Narrow, Wide, S, least, most)                                            \
    __VMX1(Wide, __vmx_for_##name, Wide,                                                           \
           vec_min(vec_max(__a, spu_splats((S)(least))), spu_splats((S)(most))))                   \
    __VMX2(Narrow, vec_##name, Wide, Wide, vec_pack(__vmx_for_##name(__a), __vmx_for_##name(__b)))
__VMX_PACKS(packs, vec_uchar16, vec_ushort8, unsigned short, 0, 255)
__VMX_PACKS(packs, vec_char16, vec_short8, short, -128, 127)
__VMX_PACKS(packs, vec_ushort8, vec_uint4, unsigned int, 0, 65535)
__VMX_PACKS(packs, vec_short8, vec_int4, int, -32768, 32767)
__VMX_PACKS(packsu, vec_uchar16, vec_ushort8, unsigned short, 0, 255)
__VMX_PACKS(packsu, vec_uchar16, vec_short8, short, 0, 255)
__VMX_PACKS(packsu, vec_ushort8, vec_uint4, unsigned int, 0, 65535)
__VMX_PACKS(packsu, vec_ushort8, vec_int4, int, 0, 65535)

/* Products and sums. The even and odd elements are first widened in place. */

#define __VMX_WIDEN(Narrow, Wide, bits, right)                                                     \
    __VMX1(Wide, __vmx_even, Narrow, right((Wide)__a, bits))                                       \
    __VMX1(Wide, __vmx_odd, Narrow, right(spu_sl((Wide)__a, bits), bits))
__VMX_WIDEN(vec_uchar16, vec_ushort8, 8, spu_sr)
__VMX_WIDEN(vec_char16, vec_short8, 8, spu_sra)
__VMX_WIDEN(vec_ushort8, vec_uint4, 16, spu_sr)
__VMX_WIDEN(vec_short8, vec_int4, 16, spu_sra)

__SPU_INLINE int __vmx_signed_word(long long __n)
{
    return __n > __INT_MAX__ ? __INT_MAX__ : __n < -__INT_MAX__ - 1 ? -__INT_MAX__ - 1 : (int)__n;
}

#define __VMX_PRODUCTS(Bytes, Halves, Words)                                                       \
    __VMX2(Halves, vec_mule, Bytes, Bytes, __vmx_even(__a) * __vmx_even(__b))                      \
    __VMX2(Halves, vec_mulo, Bytes, Bytes, __vmx_odd(__a) * __vmx_odd(__b))                        \
    __VMX2(Words, vec_mule, Halves, Halves, spu_mule(__a, __b))                                    \
    __VMX2(Words, vec_mulo, Halves, Halves, spu_mulo(__a, __b))                                    \
    __VMX3(Halves, vec_mladd, Halves, Halves, Halves,                                              \
           (vec_ushort8)__a * (vec_ushort8)__b + (vec_ushort8)__c)                                  \
    __VMX3(Words, vec_msum, Halves, Halves, Words,                                                 \
           spu_add(spu_mhhadd(__a, __b, __c), spu_mulo(__a, __b)))                                 \
    __VMX3(Words, vec_msum, Bytes, vec_uchar16, Words,                                             \
           vec_msum(__vmx_even(__a), (Halves)__vmx_even(__b),                                      \
                    vec_msum(__vmx_odd(__a), (Halves)__vmx_odd(__b), __c)))                        \
    __VMX1(Words, __vmx_pairs, Halves, __vmx_even(__a) + __vmx_odd(__a))                           \
    __VMX2(Words, vec_sum4s, Bytes, Words,                                                         \
           vec_adds(__vmx_pairs(__vmx_even(__a) + __vmx_odd(__a)), __b))
__VMX_PRODUCTS(vec_uchar16, vec_ushort8, vec_uint4)
__VMX_PRODUCTS(vec_char16, vec_short8, vec_int4)
__VMX3(vec_short8, vec_mladd, vec_ushort8, vec_short8, vec_short8,
       vec_mladd((vec_short8)__a, __b, __c))
__VMX3(vec_short8, vec_mladd, vec_short8, vec_ushort8, vec_ushort8,
       vec_mladd((vec_ushort8)__a, __b, __c))
__VMX2(vec_int4, vec_sum4s, vec_short8, vec_int4, vec_adds(__vmx_pairs(__a), __b))
__VMX3(vec_uint4, vec_msums, vec_ushort8, vec_ushort8, vec_uint4,
       vec_adds(vec_adds(spu_mule(__a, __b), spu_mulo(__a, __b)), __c))

/* The two products pass INT_MAX only when both are 2^30, and then they are added one by one. */
__SPU_GENERIC vec_int4 vec_msums(vec_short8 __a, vec_short8 __b, vec_int4 __c)
{
    vec_int4 __both = spu_add(spu_mule(__a, __b), spu_mulo(__a, __b)), __half = spu_splats(1 << 30);

    return spu_sel(vec_adds(__both, __c), vec_adds(vec_adds(__c, __half), __half),
                   spu_cmpeq(__both, -__INT_MAX__ - 1));
}

__SPU_INLINE vec_int4 vec_sum2s(vec_int4 __a, vec_int4 __b)
{
    return (vec_int4){0, __vmx_signed_word((long long)__a[0] + __a[1] + __b[1]), 0,
                      __vmx_signed_word((long long)__a[2] + __a[3] + __b[3])};
}

__SPU_INLINE vec_int4 vec_sums(vec_int4 __a, vec_int4 __b)
{
    return (vec_int4){0, 0, 0,
                      __vmx_signed_word((long long)__a[0] + __a[1] + __a[2] + __a[3] + __b[3])};
}

__SPU_INLINE vec_short8 __vmx_high_products(vec_short8 __a, vec_short8 __b, vec_short8 __c,
                                            int __rounding)
{
    vec_int4 __even = spu_sra(spu_add(spu_mule(__a, __b), __rounding), 15) + __vmx_even(__c);
    vec_int4 __odd = spu_sra(spu_add(spu_mulo(__a, __b), __rounding), 15) + __vmx_odd(__c);

    return vec_packs(vec_mergeh(__even, __odd), vec_mergel(__even, __odd));
}

__VMX3(vec_short8, vec_madds, vec_short8, vec_short8, vec_short8,
       __vmx_high_products(__a, __b, __c, 0))
__VMX3(vec_short8, vec_mradds, vec_short8, vec_short8, vec_short8,
       __vmx_high_products(__a, __b, __c, 0x4000))

/* Floats. */

__VMX2(vec_float4, vec_add, vec_float4, vec_float4, spu_add(__a, __b))
__VMX2(vec_float4, vec_sub, vec_float4, vec_float4, spu_sub(__a, __b))
__VMX1(vec_float4, vec_abs, vec_float4, _fabsf4(__a))
#define vec_madd spu_madd
#define vec_nmsub spu_nmsub
#define vec_re spu_re
#define vec_rsqrte spu_rsqrte
#define vec_ctf spu_convtf
#define vec_cts spu_convts
#define vec_ctu spu_convtu
#define vec_ceil _ceilf4
#define vec_floor _floorf4
#define vec_trunc _truncf4
#define vec_expte _exp2f4
#define vec_loge _log2f4

/* Halves go to the even neighbour. */
__SPU_INLINE vec_float4 vec_round(vec_float4 __a)
{
    vec_float4 __even = _roundf4(spu_mul(__a, spu_splats(0.5f)));

    return spu_sel(_roundf4(__a), spu_add(__even, __even),
                   spu_cmpabseq(spu_sub(__a, _truncf4(__a)), spu_splats(0.5f)));
}

__VMX2(vec_int4, vec_cmpb, vec_float4, vec_float4,
       spu_and(spu_cmpgt(__a, __b), 0x80000000) |
           spu_and(spu_cmpgt(_negatef4(__b), __a), 0x40000000))

/* A boolean vector goes with a signed or float one. */

#define __VMX_WITH_BOOLEAN(Result, name, V, U)                                                     \
    __VMX2(Result, name, V, U, name(__a, (V)__b)) __VMX2(Result, name, U, V, name((V)__a, __b))
#define __VMX_MIXED_LOGIC(V, U)                                                                    \
    __VMX_WITH_BOOLEAN(V, vec_and, V, U) __VMX_WITH_BOOLEAN(V, vec_andc, V, U)                     \
    __VMX_WITH_BOOLEAN(V, vec_or, V, U) __VMX_WITH_BOOLEAN(V, vec_xor, V, U)
#define __VMX_MIXED(V, S, U)                                                                       \
    __VMX_MIXED_LOGIC(V, U)                                                                        \
    __VMX_WITH_BOOLEAN(V, vec_add, V, U) __VMX_WITH_BOOLEAN(V, vec_adds, V, U)                     \
    __VMX_WITH_BOOLEAN(V, vec_sub, V, U) __VMX_WITH_BOOLEAN(V, vec_subs, V, U)                     \
    __VMX_WITH_BOOLEAN(V, vec_max, V, U) __VMX_WITH_BOOLEAN(V, vec_min, V, U)                      \
    __VMX_WITH_BOOLEAN(U, vec_cmpeq, V, U) __VMX_WITH_BOOLEAN(U, vec_cmpgt, V, U)                  \
    __VMX_WITH_BOOLEAN(U, vec_cmplt, V, U)
__VMX_SIGNED(__VMX_MIXED)
__VMX_MIXED_LOGIC(vec_float4, vec_uint4)

/* Predicates. Only those that ask for a NaN know one, by its bits. */

__SPU_INLINE int __vmx_all(vec_uchar16 __mask) { return spu_gather(__mask)[0] == 0xffff; }
__SPU_INLINE int __vmx_none(vec_uchar16 __mask) { return spu_gather(__mask)[0] == 0; }
__VMX1(vec_uint4, __vmx_nans, vec_float4, spu_cmpgt((vec_uint4)_fabsf4(__a), 0x7f800000))
#define vec_all_eq(...) __vmx_all(vec_cmpeq(__VA_ARGS__))
#define vec_all_ne(...) __vmx_none(vec_cmpeq(__VA_ARGS__))
#define vec_all_gt(...) __vmx_all(vec_cmpgt(__VA_ARGS__))
#define vec_all_le(...) __vmx_none(vec_cmpgt(__VA_ARGS__))
#define vec_all_lt(...) __vmx_all(vec_cmplt(__VA_ARGS__))
#define vec_all_ge(...) __vmx_none(vec_cmplt(__VA_ARGS__))
#define vec_all_in(...) __vmx_all(spu_cmpeq(vec_cmpb(__VA_ARGS__), 0))
#define vec_all_nan(...) __vmx_all(__vmx_nans(__VA_ARGS__))
#define vec_all_numeric(...) __vmx_none(__vmx_nans(__VA_ARGS__))
#define vec_any_eq(...) (!vec_all_ne(__VA_ARGS__))
#define vec_any_ne(...) (!vec_all_eq(__VA_ARGS__))
#define vec_any_gt(...) (!vec_all_le(__VA_ARGS__))
#define vec_any_le(...) (!vec_all_gt(__VA_ARGS__))
#define vec_any_lt(...) (!vec_all_ge(__VA_ARGS__))
#define vec_any_ge(...) (!vec_all_lt(__VA_ARGS__))
#define vec_any_out(...) (!vec_all_in(__VA_ARGS__))
#define vec_any_nan(...) (!vec_all_numeric(__VA_ARGS__))
#define vec_any_numeric(...) (!vec_all_nan(__VA_ARGS__))
#define vec_all_nge vec_all_lt
#define vec_all_ngt vec_all_le
#define vec_all_nle vec_all_gt
#define vec_all_nlt vec_all_ge
#define vec_any_nge vec_any_lt
#define vec_any_ngt vec_any_le
#define vec_any_nle vec_any_gt
#define vec_any_nlt vec_any_ge

/* The SPU has no cache to prefetch into, and no VSCR: its floats are always in non-Java mode. */
#define vec_dst(pointer, control, stream) ((void)(pointer), (void)(control))
#define vec_dstt vec_dst
#define vec_dstst vec_dst
#define vec_dststt vec_dst
#define vec_dss(stream) ((void)0)
#define vec_dssall() ((void)0)
#define vec_mtvscr(...) ((void)(__VA_ARGS__))
#define vec_mfvscr() ((vec_ushort8){0, 0, 0, 0, 0, 0, 1, 0})

#ifdef __cplusplus
}
#endif

#endif
