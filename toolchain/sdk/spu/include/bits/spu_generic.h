/* The generic intrinsics: overloads that choose an instruction by their operands' types.

   Integer vectors convert to each other silently, so that an overload only wins if it is no worse
   in any operand. Every scalar operand is therefore an int, and every count or pattern has one
   type for all the overloads of its intrinsic. */

#ifdef __cplusplus
#define __SPU_OVERLOAD
#else
#define __SPU_OVERLOAD __attribute__((__overloadable__))
#endif
#define __SPU_GENERIC __SPU_INLINE __SPU_OVERLOAD

/* The PPE's spu2vmx.h has its own way to do these three. */
#ifdef __SPU__
/* An overload that is one instruction, with the operands in the same order. */
#define __SPU_IS(op, Result, name, First, ...)                                                     \
    __SPU_OVERLOAD __SPU_COMPUTES Result name(First, ##__VA_ARGS__)                                \
        __asm__("__si_" #op "__" #name "_" #First);
#define __SPU_IS_SCALED(op, Result, name, V) __SPU_LITERAL __SPU_IS(op, Result, name, V, int)
#define __SPU_SPLAT(V, scalar) (V)(scalar)
#endif

/* Each of these applies a macro to some types: the vector, its element and its unsigned kin. */
#define __SPU_BYTES(each)                                                                          \
    each(vec_uchar16, unsigned char, vec_uchar16) each(vec_char16, signed char, vec_uchar16)
#define __SPU_HALVES(each)                                                                         \
    each(vec_ushort8, unsigned short, vec_ushort8) each(vec_short8, short, vec_ushort8)
#define __SPU_WORDS(each) each(vec_uint4, unsigned int, vec_uint4) each(vec_int4, int, vec_uint4)
#define __SPU_ALL(each)                                                                            \
    __SPU_BYTES(each) __SPU_HALVES(each) __SPU_WORDS(each)                                         \
    each(vec_ullong2, unsigned long long, vec_ullong2) each(vec_llong2, long long, vec_ullong2)    \
    each(vec_float4, float, vec_uint4) each(vec_double2, double, vec_ullong2)

/* Between scalars and vectors. */

#define __SPU_INDEX(vector, index) ((index) & (int)(16 / sizeof((vector)[0]) - 1))
#define __SPU_FROM_SCALAR(V, S, U)                                                                 \
    __SPU_GENERIC V spu_splats(S __a) { return __SPU_SPLAT(V, __a); }                              \
    __SPU_GENERIC V spu_promote(S __a, int __index)                                                \
    {                                                                                              \
        V __d;                                                                                     \
        __d[__SPU_INDEX(__d, __index)] = __a;                                                      \
        return __d;                                                                                \
    }
__SPU_ALL(__SPU_FROM_SCALAR)
__SPU_FROM_SCALAR(vec_uchar16, char, )
__SPU_FROM_SCALAR(vec_int4, long, )
__SPU_FROM_SCALAR(vec_uint4, unsigned long, )

#define __SPU_EXTRACT(V, S, U)                                                                     \
    __SPU_GENERIC S spu_extract(V __a, int __index) { return __a[__SPU_INDEX(__a, __index)]; }
__SPU_ALL(__SPU_EXTRACT)

/* The vector alone decides spu_insert's type, which overloads cannot express. */
#ifdef __cplusplus
template <class __Scalar, class __Vector>
__SPU_INLINE __Vector spu_insert(__Scalar __a, __Vector __b, int __index)
{
    __b[__SPU_INDEX(__b, __index)] = __a;
    return __b;
}
#else
#define __SPU_UNQUALIFIED(V, S, U)                                                                 \
    __SPU_GENERIC V __spu_unqualified(V __a) { return __a; }
__SPU_ALL(__SPU_UNQUALIFIED)
#define spu_insert(scalar, vector, index)                                                          \
    __extension__({                                                                                \
        __attribute__((__nodebug__)) __auto_type __spu_into = __spu_unqualified(vector);           \
        __spu_into[__SPU_INDEX(__spu_into, (int)(index))] = (scalar);                              \
        __spu_into;                                                                                \
    })
#endif

/* Gives an intrinsic of two vectors a scalar for the second. */
#define __SPU_WITH_SCALAR(Result, name, V, S)                                                      \
    __SPU_GENERIC Result name(V __a, int __b) { return name(__a, spu_splats((S)__b)); }

/* Conversions. */

__SPU_IS_SCALED(cuflt, vec_float4, spu_convtf, vec_uint4)
__SPU_IS_SCALED(csflt, vec_float4, spu_convtf, vec_int4)
__SPU_IS_SCALED(cflts, vec_int4, spu_convts, vec_float4)
__SPU_IS_SCALED(cfltu, vec_uint4, spu_convtu, vec_float4)
__SPU_IS(xsbh, vec_short8, spu_extend, vec_char16)
__SPU_IS(xshw, vec_int4, spu_extend, vec_short8)
__SPU_IS(xswd, vec_llong2, spu_extend, vec_int4)
__SPU_IS(fesd, vec_double2, spu_extend, vec_float4)
__SPU_IS(frds, vec_float4, spu_roundtf, vec_double2)

/* Integer arithmetic. */

#define __SPU_ADDITION(V, S, U)                                                                    \
    __SPU_GENERIC V spu_add(V __a, V __b) { return (V)((U)__a + (U)__b); }                         \
    __SPU_GENERIC V spu_sub(V __a, V __b) { return (V)((U)__a - (U)__b); }                         \
    __SPU_GENERIC V spu_sub(int __a, V __b) { return spu_sub(spu_splats((S)__a), __b); }           \
    __SPU_WITH_SCALAR(V, spu_add, V, S)
__SPU_HALVES(__SPU_ADDITION)
__SPU_WORDS(__SPU_ADDITION)

#define __SPU_CARRIES(V, S, U)                                                                     \
    __SPU_IS(addx, V, spu_addx, V, V, V)                                                           \
    __SPU_IS(cg, V, spu_genc, V, V)                                                                \
    __SPU_IS(cgx, V, spu_gencx, V, V, V)                                                           \
    __SPU_GENERIC V spu_genb(V __a, V __b) { return (V)si_bg((qword)__b, (qword)__a); }            \
    __SPU_GENERIC V spu_genbx(V __a, V __b, V __c)                                                 \
    {                                                                                              \
        return (V)si_bgx((qword)__b, (qword)__a, (qword)__c);                                      \
    }                                                                                              \
    __SPU_GENERIC V spu_subx(V __a, V __b, V __c)                                                  \
    {                                                                                              \
        return (V)si_sfx((qword)__b, (qword)__a, (qword)__c);                                      \
    }
__SPU_WORDS(__SPU_CARRIES)

__SPU_IS(mpya, vec_int4, spu_madd, vec_short8, vec_short8, vec_int4)
__SPU_IS(mpyhha, vec_int4, spu_mhhadd, vec_short8, vec_short8, vec_int4)
__SPU_IS(mpyhhau, vec_uint4, spu_mhhadd, vec_ushort8, vec_ushort8, vec_uint4)
__SPU_IS(mpyh, vec_int4, spu_mulh, vec_short8, vec_short8)
__SPU_IS(mpyhh, vec_int4, spu_mule, vec_short8, vec_short8)
__SPU_IS(mpyhhu, vec_uint4, spu_mule, vec_ushort8, vec_ushort8)
__SPU_IS(mpy, vec_int4, spu_mulo, vec_short8, vec_short8)
__SPU_IS(mpyu, vec_uint4, spu_mulo, vec_ushort8, vec_ushort8)
__SPU_WITH_SCALAR(vec_int4, spu_mulo, vec_short8, short)
__SPU_WITH_SCALAR(vec_uint4, spu_mulo, vec_ushort8, unsigned short)
__SPU_IS(mpys, vec_int4, spu_mulsr, vec_short8, vec_short8)
__SPU_IS(absdb, vec_uchar16, spu_absd, vec_uchar16, vec_uchar16)
__SPU_IS(avgb, vec_uchar16, spu_avg, vec_uchar16, vec_uchar16)
__SPU_IS(sumb, vec_ushort8, spu_sumb, vec_uchar16, vec_uchar16)

/* Without these, words would pass silently for the narrower elements of the only overload. */
#define __SPU_REFUSED(why) __SPU_OVERLOAD __attribute__((__unavailable__(why)))
#define __SPU_NOT_OF_WORDS(V, S, U)                                                                \
    __SPU_REFUSED("the SPU multiplies 16-bit integers; pass vec_short8") V spu_madd(V, V, V);      \
    __SPU_REFUSED("it works on vec_uchar16 only") V spu_absd(V, V);                                \
    __SPU_REFUSED("it works on vec_uchar16 only") V spu_avg(V, V);
__SPU_WORDS(__SPU_NOT_OF_WORDS)

/* Floating-point arithmetic. */

#define __SPU_REAL(V, add, sub, mul, madd, msub, nmsub)                                            \
    __SPU_IS(add, V, spu_add, V, V)                                                                \
    __SPU_IS(sub, V, spu_sub, V, V)                                                                \
    __SPU_IS(mul, V, spu_mul, V, V)                                                                \
    __SPU_IS(madd, V, spu_madd, V, V, V)                                                           \
    __SPU_IS(msub, V, spu_msub, V, V, V)                                                           \
    __SPU_IS(nmsub, V, spu_nmsub, V, V, V)
__SPU_REAL(vec_float4, fa, fs, fm, fma, fms, fnms)
__SPU_REAL(vec_double2, dfa, dfs, dfm, dfma, dfms, dfnms)
__SPU_IS(dfnma, vec_double2, spu_nmadd, vec_double2, vec_double2, vec_double2)

__SPU_INLINE vec_float4 spu_re(vec_float4 __a)
{
    return (vec_float4)si_fi((qword)__a, si_frest((qword)__a));
}

__SPU_INLINE vec_float4 spu_rsqrte(vec_float4 __a)
{
    return (vec_float4)si_fi((qword)__a, si_frsqest((qword)__a));
}

/* Bits and masks. */

__SPU_IS(cntb, vec_uchar16, spu_cntb, vec_uchar16)
__SPU_IS(cntb, vec_uchar16, spu_cntb, vec_char16)
__SPU_IS(clz, vec_uint4, spu_cntlz, vec_uint4)
__SPU_IS(clz, vec_uint4, spu_cntlz, vec_int4)
__SPU_IS(clz, vec_uint4, spu_cntlz, vec_float4)
__SPU_IS(gbb, vec_uint4, spu_gather, vec_uchar16)
__SPU_IS(gbb, vec_uint4, spu_gather, vec_char16)
__SPU_IS(gbh, vec_uint4, spu_gather, vec_ushort8)
__SPU_IS(gbh, vec_uint4, spu_gather, vec_short8)
__SPU_IS(gb, vec_uint4, spu_gather, vec_uint4)
__SPU_IS(gb, vec_uint4, spu_gather, vec_int4)
__SPU_IS(gb, vec_uint4, spu_gather, vec_float4)
__SPU_IS(fsmb, vec_uchar16, spu_maskb, int)
__SPU_IS(fsmh, vec_ushort8, spu_maskh, int)
__SPU_IS(fsm, vec_uint4, spu_maskw, int)
__SPU_IS(orx, vec_uint4, spu_orx, vec_uint4)
__SPU_IS(orx, vec_int4, spu_orx, vec_int4)

#define __SPU_LOGIC(V, S, U)                                                                       \
    __SPU_GENERIC V spu_and(V __a, V __b) { return (V)((U)__a & (U)__b); }                         \
    __SPU_GENERIC V spu_andc(V __a, V __b) { return (V)((U)__a & ~(U)__b); }                       \
    __SPU_GENERIC V spu_nand(V __a, V __b) { return (V)~((U)__a & (U)__b); }                       \
    __SPU_GENERIC V spu_or(V __a, V __b) { return (V)((U)__a | (U)__b); }                          \
    __SPU_GENERIC V spu_orc(V __a, V __b) { return (V)((U)__a | ~(U)__b); }                        \
    __SPU_GENERIC V spu_nor(V __a, V __b) { return (V)~((U)__a | (U)__b); }                        \
    __SPU_GENERIC V spu_xor(V __a, V __b) { return (V)((U)__a ^ (U)__b); }                         \
    __SPU_GENERIC V spu_eqv(V __a, V __b) { return (V)~((U)__a ^ (U)__b); }                        \
    __SPU_IS(selb, V, spu_sel, V, V, vec_uint4)                                                    \
    __SPU_IS(shufb, V, spu_shuffle, V, V, vec_uchar16)
__SPU_ALL(__SPU_LOGIC)

#define __SPU_SCALAR_LOGIC(V, S, U)                                                                \
    __SPU_WITH_SCALAR(V, spu_and, V, S)                                                            \
    __SPU_WITH_SCALAR(V, spu_or, V, S)                                                             \
    __SPU_WITH_SCALAR(V, spu_xor, V, S)
__SPU_BYTES(__SPU_SCALAR_LOGIC)
__SPU_HALVES(__SPU_SCALAR_LOGIC)
__SPU_WORDS(__SPU_SCALAR_LOGIC)

/* Shifts and rotations of each element. */

#define __SPU_SHIFTS(V, Count, S, rotate, left, right, algebraic)                                  \
    __SPU_IS(rotate, V, spu_rl, V, Count)                                                          \
    __SPU_IS(left, V, spu_sl, V, Count)                                                            \
    __SPU_IS(right, V, spu_rlmask, V, Count)                                                       \
    __SPU_IS(algebraic, V, spu_rlmaska, V, Count)                                                  \
    __SPU_GENERIC V spu_sr(V __a, Count __count) { return spu_rlmask(__a, -__count); }             \
    __SPU_GENERIC V spu_sra(V __a, Count __count) { return spu_rlmaska(__a, -__count); }           \
    __SPU_WITH_SCALAR(V, spu_rl, V, S)                                                             \
    __SPU_WITH_SCALAR(V, spu_sl, V, S)                                                             \
    __SPU_WITH_SCALAR(V, spu_rlmask, V, S)                                                         \
    __SPU_WITH_SCALAR(V, spu_rlmaska, V, S)                                                        \
    __SPU_WITH_SCALAR(V, spu_sr, V, S)                                                             \
    __SPU_WITH_SCALAR(V, spu_sra, V, S)
__SPU_SHIFTS(vec_ushort8, vec_ushort8, unsigned short, roth, shlh, rothm, rotmah)
__SPU_SHIFTS(vec_short8, vec_ushort8, unsigned short, roth, shlh, rothm, rotmah)
__SPU_SHIFTS(vec_uint4, vec_uint4, unsigned int, rot, shl, rotm, rotma)
__SPU_SHIFTS(vec_int4, vec_uint4, unsigned int, rot, shl, rotm, rotma)

/* Shifts and rotations of the whole quadword. */

#define __SPU_QUADWORD_SHIFTS(V, S, U)                                                             \
    __SPU_IS(rotqbi, V, spu_rlqw, V, int)                                                          \
    __SPU_IS(rotqby, V, spu_rlqwbyte, V, int)                                                      \
    __SPU_IS(rotqbybi, V, spu_rlqwbytebc, V, int)                                                  \
    __SPU_IS(rotqmbi, V, spu_rlmaskqw, V, int)                                                     \
    __SPU_IS(rotqmby, V, spu_rlmaskqwbyte, V, int)                                                 \
    __SPU_IS(rotqmbybi, V, spu_rlmaskqwbytebc, V, int)                                             \
    __SPU_IS(shlqbi, V, spu_slqw, V, int)                                                          \
    __SPU_IS(shlqby, V, spu_slqwbyte, V, int)                                                      \
    __SPU_IS(shlqbybi, V, spu_slqwbytebc, V, int)                                                  \
    __SPU_GENERIC V spu_srqw(V __a, unsigned int __n) { return spu_rlmaskqw(__a, -__n); }          \
    __SPU_GENERIC V spu_srqwbyte(V __a, unsigned int __n) { return spu_rlmaskqwbyte(__a, -__n); }  \
    __SPU_GENERIC V spu_srqwbytebc(V __a, unsigned int __n)                                        \
    {                                                                                              \
        return spu_rlmaskqwbytebc(__a, 7 - __n);                                                   \
    }
__SPU_ALL(__SPU_QUADWORD_SHIFTS)

/* Comparisons. */

#define __SPU_COMPARISONS(V, S, U, equal, greater)                                                 \
    __SPU_IS(equal, U, spu_cmpeq, V, V)                                                            \
    __SPU_IS(greater, U, spu_cmpgt, V, V)                                                          \
    __SPU_WITH_SCALAR(U, spu_cmpeq, V, S)                                                          \
    __SPU_WITH_SCALAR(U, spu_cmpgt, V, S)
__SPU_COMPARISONS(vec_uchar16, unsigned char, vec_uchar16, ceqb, clgtb)
__SPU_COMPARISONS(vec_char16, signed char, vec_uchar16, ceqb, cgtb)
__SPU_COMPARISONS(vec_ushort8, unsigned short, vec_ushort8, ceqh, clgth)
__SPU_COMPARISONS(vec_short8, short, vec_ushort8, ceqh, cgth)
__SPU_COMPARISONS(vec_uint4, unsigned int, vec_uint4, ceq, clgt)
__SPU_COMPARISONS(vec_int4, int, vec_uint4, ceq, cgt)
__SPU_IS(fceq, vec_uint4, spu_cmpeq, vec_float4, vec_float4)
__SPU_IS(fcgt, vec_uint4, spu_cmpgt, vec_float4, vec_float4)
__SPU_IS(fcmeq, vec_uint4, spu_cmpabseq, vec_float4, vec_float4)
__SPU_IS(fcmgt, vec_uint4, spu_cmpabsgt, vec_float4, vec_float4)

/* Copies the upper word of each doubleword to the lower. */
__SPU_INLINE vec_ullong2 __spu_upper_words(vec_uint4 __words)
{
    const vec_uchar16 __both = {0, 1, 2, 3, 0, 1, 2, 3, 8, 9, 10, 11, 8, 9, 10, 11};
    return (vec_ullong2)spu_shuffle(__words, __words, __both);
}

#ifdef __SPU_EDP__
__SPU_IS(dfceq, vec_ullong2, spu_cmpeq, vec_double2, vec_double2)
__SPU_IS(dfcgt, vec_ullong2, spu_cmpgt, vec_double2, vec_double2)
__SPU_IS(dfcmeq, vec_ullong2, spu_cmpabseq, vec_double2, vec_double2)
__SPU_IS(dfcmgt, vec_ullong2, spu_cmpabsgt, vec_double2, vec_double2)
__SPU_LITERAL __SPU_IS(dftsv, vec_ullong2, spu_testsv, vec_double2, int)
#else
#include <bits/spu_compare_doubles.h>
#endif

#ifdef __SPU__
__SPU_ACTS void spu_hcmpeq(int, int) __asm__("__si_heq__word");
#define __SPU_HALT_IF_GREATER(op, First, Second, suffix)                                           \
    __SPU_OVERLOAD __SPU_ACTS void spu_hcmpgt(First, Second) __asm__("__si_" #op "__" #suffix);
__SPU_HALT_IF_GREATER(hgt, int, int, signed)
__SPU_HALT_IF_GREATER(hgt, long, int, long)
__SPU_HALT_IF_GREATER(hlgt, unsigned int, int, unsigned)
__SPU_HALT_IF_GREATER(hlgt, unsigned long, int, size)
#endif
