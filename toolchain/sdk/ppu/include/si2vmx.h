/* The SPU's specific intrinsics, for the PPE. Floating point is the PPE's, which rounds to nearest
   and has infinities. Channels and special registers read as 0, and ignore what is written. */
#ifndef _SI2VMX_H
#define _SI2VMX_H

#include <altivec.h>
#include <bits/declarations.h>
#include <bits/spu_constants.h>
#include <vec_types.h>

#define __SPU_INLINE __PPU_INLINE

/* Between scalars and the preferred slot */

#define __SI_CASTS(name, Scalar, Vector, slot)                                                     \
    __PPU_INLINE Scalar si_to_##name(qword __a) { return ((Vector)__a)[slot]; }                    \
    __PPU_INLINE qword si_from_##name(Scalar __a)                                                  \
    {                                                                                              \
        Vector __d = {0};                                                                          \
                                                                                                   \
        __d[slot] = __a;                                                                           \
        return (qword)__d;                                                                         \
    }
__SI_CASTS(char, signed char, vec_char16, 3)
__SI_CASTS(uchar, unsigned char, vec_uchar16, 3)
__SI_CASTS(short, short, vec_short8, 1)
__SI_CASTS(ushort, unsigned short, vec_ushort8, 1)
__SI_CASTS(int, int, vec_int4, 0)
__SI_CASTS(uint, unsigned int, vec_uint4, 0)
__SI_CASTS(llong, long long, vec_llong2, 0)
__SI_CASTS(ullong, unsigned long long, vec_ullong2, 0)
__SI_CASTS(float, float, vec_float4, 0)
__SI_CASTS(double, double, vec_double2, 0)
#define si_to_ptr(a) ((void *)(unsigned long)si_to_uint(a))
#define si_from_ptr(pointer) si_from_uint((unsigned int)(unsigned long)(pointer))

/* Each of these defines an instruction on operands __a, __b and __c of one type: as a whole, or
   by the value of element __i of its result. */
#define __SI_PARAMETERS1 qword __qa
#define __SI_PARAMETERS2 qword __qa, qword __qb
#define __SI_PARAMETERS3 qword __qa, qword __qb, qword __qc
#define __SI_OPERANDS1(V) V __a = (V)__qa
#define __SI_OPERANDS2(V) V __a = (V)__qa, __b = (V)__qb
#define __SI_OPERANDS3(V) V __a = (V)__qa, __b = (V)__qb, __c = (V)__qc
#define __SI_WHOLE(name, count, V, value)                                                          \
    __PPU_INLINE qword si_##name(__SI_PARAMETERS##count)                                           \
    {                                                                                              \
        __SI_OPERANDS##count(V);                                                                   \
        return (qword)(value);                                                                     \
    }
#define __SI_EACH(name, count, V, Result, element)                                                 \
    static __inline__ qword si_##name(__SI_PARAMETERS##count)                                      \
    {                                                                                              \
        __SI_OPERANDS##count(V);                                                                   \
        Result __d = {0};                                                                          \
        unsigned int __i;                                                                          \
                                                                                                   \
        for (__i = 0; __i < 16 / sizeof __d[0]; __i++)                                             \
            __d[__i] = element;                                                                    \
        return (qword)__d;                                                                         \
    }
/* The form whose second operand is a number, of a type that is copied to every element. */
#define __SI_IMMEDIATE(name, general, Scalar)                                                      \
    __PPU_INLINE qword si_##name(qword __a, int __b)                                               \
    {                                                                                              \
        return si_##general(__a, (qword)vec_splats((Scalar)__b));                                  \
    }

/* Constants */

#define si_il(value) ((qword)vec_splats((int)(short)(value)))
#define si_ilh(value) ((qword)vec_splats((short)(value)))
#define si_ilhu(value) ((qword)vec_splats((unsigned int)(value) << 16))
#define si_ila(value) ((qword)vec_splats((unsigned int)(value) & 0x3ffff))
#define si_iohl(a, value) si_ori(a, (value) & 0xffff)
#define si_fsmbi(bits) si_fsmb(si_from_int(bits))

/* Logic and masks */

__SI_WHOLE(and, 2, qword, __a & __b)
__SI_WHOLE(or, 2, qword, __a | __b)
__SI_WHOLE(xor, 2, qword, __a ^ __b)
__SI_WHOLE(andc, 2, qword, __a & ~__b)
__SI_WHOLE(orc, 2, qword, __a | ~__b)
__SI_WHOLE(nand, 2, qword, ~(__a & __b))
__SI_WHOLE(nor, 2, qword, ~(__a | __b))
__SI_WHOLE(eqv, 2, qword, ~(__a ^ __b))
__SI_WHOLE(selb, 3, qword, (__a & ~__c) | (__b & __c))
__SI_WHOLE(orx, 1, vec_uint4, si_from_uint(__a[0] | __a[1] | __a[2] | __a[3]))
__SI_EACH(shufb, 3, vec_uchar16, vec_uchar16,
          __c[__i] >= 0xe0   ? 0x80
          : __c[__i] >= 0xc0 ? 0xff
          : __c[__i] >= 0x80 ? 0
                             : (__c[__i] & 16 ? __b : __a)[__c[__i] & 15])
__SI_EACH(fsmb, 1, vec_uint4, vec_char16, -(__a[0] >> (15 - __i) & 1))
__SI_EACH(fsmh, 1, vec_uint4, vec_short8, -(__a[0] >> (7 - __i) & 1))
__SI_EACH(fsm, 1, vec_uint4, vec_int4, -(__a[0] >> (3 - __i) & 1))

#define __SI_GATHER(name, V)                                                                       \
    static __inline__ qword si_##name(qword __a)                                                   \
    {                                                                                              \
        unsigned int __bits = 0, __i;                                                              \
                                                                                                   \
        for (__i = 0; __i < 16 / sizeof((V)__a)[0]; __i++)                                         \
            __bits = __bits << 1 | (((V)__a)[__i] & 1);                                            \
        return si_from_uint(__bits);                                                               \
    }
__SI_GATHER(gbb, vec_uchar16)
__SI_GATHER(gbh, vec_ushort8)
__SI_GATHER(gb, vec_uint4)

/* A pattern for shufb that inserts a scalar of a size, whose preferred slot starts at a byte. */
#define __SI_INSERTION(letter, size, slot)                                                         \
    __SI_EACH(c##letter##x, 2, vec_uint4, vec_uchar16,                                             \
              ((__a[0] + __b[0]) & 15) / size == __i / size ? slot + __i % size : 16 + __i)        \
    __SI_IMMEDIATE(c##letter##d, c##letter##x, int)
__SI_INSERTION(b, 1, 3)
__SI_INSERTION(h, 2, 2)
__SI_INSERTION(w, 4, 0)
__SI_INSERTION(d, 8, 0)

/* Integer arithmetic */

__SI_WHOLE(a, 2, vec_uint4, __a + __b)
__SI_WHOLE(ah, 2, vec_ushort8, __a + __b)
__SI_WHOLE(sf, 2, vec_uint4, __b - __a)
__SI_WHOLE(sfh, 2, vec_ushort8, __b - __a)
__SI_WHOLE(addx, 3, vec_uint4, __a + __b + (__c & 1))
__SI_WHOLE(sfx, 3, vec_uint4, __b + ~__a + (__c & 1))
__SI_WHOLE(cg, 2, vec_uint4, vec_addc(__a, __b))
__SI_WHOLE(bg, 2, vec_uint4, vec_subc(__b, __a))
__SI_WHOLE(cgx, 3, vec_uint4, vec_addc(__a, __b) | vec_addc(__a + __b, __c & 1))
__SI_WHOLE(bgx, 3, vec_uint4, si_cgx((qword)~__a, (qword)__b, (qword)__c))
__SI_WHOLE(mpy, 2, vec_short8, vec_mulo(__a, __b))
__SI_WHOLE(mpyu, 2, vec_ushort8, vec_mulo(__a, __b))
__SI_WHOLE(mpyhh, 2, vec_short8, vec_mule(__a, __b))
__SI_WHOLE(mpyhhu, 2, vec_ushort8, vec_mule(__a, __b))
__SI_WHOLE(mpys, 2, vec_short8, vec_mulo(__a, __b) >> 16)
__SI_WHOLE(mpyh, 2, vec_uint4, (vec_uint4)si_mpyu((qword)(__a >> 16), (qword)__b) << 16)
__SI_WHOLE(mpya, 3, qword, si_a(si_mpy(__a, __b), __c))
__SI_WHOLE(mpyhha, 3, qword, si_a(si_mpyhh(__a, __b), __c))
__SI_WHOLE(mpyhhau, 3, qword, si_a(si_mpyhhu(__a, __b), __c))
__SI_WHOLE(avgb, 2, vec_uchar16, vec_avg(__a, __b))
__SI_WHOLE(absdb, 2, vec_uchar16, vec_max(__a, __b) - vec_min(__a, __b))
__SI_WHOLE(sumb, 2, vec_uchar16,
           vec_sum4s(__b, vec_splats(0u)) << 16 | vec_sum4s(__a, vec_splats(0u)))
__SI_EACH(clz, 1, vec_uint4, vec_uint4, __a[__i] ? __builtin_clz(__a[__i]) : 32)
__SI_EACH(cntb, 1, vec_uchar16, vec_uchar16, __builtin_popcount(__a[__i]))
__SI_EACH(xsbh, 1, vec_char16, vec_short8, __a[2 * __i + 1])
__SI_EACH(xshw, 1, vec_short8, vec_int4, __a[2 * __i + 1])
__SI_EACH(xswd, 1, vec_int4, vec_llong2, __a[2 * __i + 1])
__SI_IMMEDIATE(ai, a, int)
__SI_IMMEDIATE(ahi, ah, short)
__SI_IMMEDIATE(sfi, sf, int)
__SI_IMMEDIATE(sfhi, sfh, short)
__SI_IMMEDIATE(mpyi, mpy, int)
__SI_IMMEDIATE(mpyui, mpyu, int)

/* What comes in three widths, each with its immediate form */

#define __SI_WIDTH(width, Scalar, V, U)                                                            \
    __SI_WHOLE(ceq##width, 2, V, vec_cmpeq(__a, __b))                                              \
    __SI_WHOLE(cgt##width, 2, V, vec_cmpgt(__a, __b))                                              \
    __SI_WHOLE(clgt##width, 2, U, vec_cmpgt(__a, __b))                                             \
    __SI_IMMEDIATE(ceq##width##i, ceq##width, Scalar)                                              \
    __SI_IMMEDIATE(cgt##width##i, cgt##width, Scalar)                                              \
    __SI_IMMEDIATE(clgt##width##i, clgt##width, Scalar)
__SI_WIDTH(, int, vec_int4, vec_uint4)
__SI_WIDTH(h, short, vec_short8, vec_ushort8)
__SI_WIDTH(b, signed char, vec_char16, vec_uchar16)
__SI_IMMEDIATE(andi, and, int)
__SI_IMMEDIATE(andhi, and, short)
__SI_IMMEDIATE(andbi, and, signed char)
__SI_IMMEDIATE(ori, or, int)
__SI_IMMEDIATE(orhi, or, short)
__SI_IMMEDIATE(orbi, or, signed char)
__SI_IMMEDIATE(xori, xor, int)
__SI_IMMEDIATE(xorhi, xor, short)
__SI_IMMEDIATE(xorbi, xor, signed char)

/* Shifts. A count has one bit more than AltiVec's, and one to the right is negative. */

#define __SI_SHIFTS(U, Scalar, bits, left, rotate, right, algebraic)                               \
    __SI_WHOLE(rotate, 2, U, vec_rl(__a, __b))                                                     \
    __SI_WHOLE(left, 2, U, vec_sl(__a, __b) & (U)vec_cmpeq(__b & bits, __b & 0))                   \
    __SI_WHOLE(right, 2, U, vec_sr(__a, -__b) & (U)vec_cmpeq(-__b & bits, __b & 0))                \
    __SI_WHOLE(algebraic, 2, U, vec_sra(__a, -__b | (U)vec_cmpgt(-__b & bits, __b & 0)))           \
    __SI_IMMEDIATE(rotate##i, rotate, Scalar)                                                      \
    __SI_IMMEDIATE(left##i, left, Scalar)                                                          \
    __SI_IMMEDIATE(right##i, right, Scalar)                                                        \
    __SI_IMMEDIATE(algebraic##i, algebraic, Scalar)
__SI_SHIFTS(vec_uint4, int, 32, shl, rot, rotm, rotma)
__SI_SHIFTS(vec_ushort8, short, 16, shlh, roth, rothm, rotmah)

/* 128 bits of two quadwords side by side, from a bit of the first on. */
static __inline__ qword __si_window(qword __first, qword __second, unsigned int __bit)
{
    vec_uchar16 __places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, __high, __low;

    __places += (unsigned char)(__bit / 8);
    __high = (vec_uchar16)vec_perm(__first, __second, __places);
    __low = (vec_uchar16)vec_perm(__first, __second, __places + 1);
    return (qword)(__high << __bit % 8 | __low >> 1 >> (7 - __bit % 8));
}

/* A quadword moves by so many bits to the left or to the right. */
#define __SI_QUADWORD(suffix, left, right)                                                         \
    __SI_WHOLE(rotq##suffix, 2, vec_uint4, __si_window(__qa, (qword)__a, (left) & 127))            \
    __SI_WHOLE(shlq##suffix, 2, vec_uint4,                                                         \
               (left) < 128 ? __si_window((qword)__a, si_il(0), left) : si_il(0))                  \
    __SI_WHOLE(rotqm##suffix, 2, vec_uint4,                                                        \
               (right) < 128 ? __si_window(si_il(0), (qword)__a, 128 - (right)) : si_il(0))
__SI_QUADWORD(bi, __b[0] & 7, -__b[0] & 7)
__SI_QUADWORD(by, (__b[0] & 31) * 8, (-__b[0] & 31) * 8)
__SI_QUADWORD(bybi, __b[0] & 0xf8, -(__b[0] & 0xf8) & 0xf8)
__SI_IMMEDIATE(rotqbii, rotqbi, int)
__SI_IMMEDIATE(shlqbii, shlqbi, int)
__SI_IMMEDIATE(rotqmbii, rotqmbi, int)
__SI_IMMEDIATE(rotqbyi, rotqby, int)
__SI_IMMEDIATE(shlqbyi, shlqby, int)
__SI_IMMEDIATE(rotqmbyi, rotqmby, int)

/* Floating point */

__SI_WHOLE(fa, 2, vec_float4, __a + __b)
__SI_WHOLE(fs, 2, vec_float4, __a - __b)
__SI_WHOLE(fm, 2, vec_float4, __a * __b)
__SI_WHOLE(fma, 3, vec_float4, vec_madd(__a, __b, __c))
__SI_WHOLE(fms, 3, vec_float4, vec_madd(__a, __b, -__c))
__SI_WHOLE(fnms, 3, vec_float4, vec_madd(-__a, __b, __c))
__SI_WHOLE(fceq, 2, vec_float4, vec_cmpeq(__a, __b))
__SI_WHOLE(fcgt, 2, vec_float4, vec_cmpgt(__a, __b))
__SI_WHOLE(fcmeq, 2, vec_float4, vec_cmpeq(vec_abs(__a), vec_abs(__b)))
__SI_WHOLE(fcmgt, 2, vec_float4, vec_cmpgt(vec_abs(__a), vec_abs(__b)))
/* AltiVec's estimates need no interpolation. */
__SI_WHOLE(frest, 1, vec_float4, vec_re(__a))
__SI_WHOLE(frsqest, 1, vec_float4, vec_rsqrte(vec_abs(__a)))
__PPU_INLINE qword si_fi(qword __a, qword __estimate) { return __estimate; }

__PPU_INLINE vec_float4 __si_scaled(vec_float4 __a, int __power)
{
    /* 2 to the power of -127 is too small for AltiVec, so this takes two steps. */
    int __half = __power / 2;

    return __a * (vec_float4)vec_splats((127 + __half) << 23) *
           (vec_float4)vec_splats((127 + __power - __half) << 23);
}
#define si_csflt(a, scale) ((qword)__si_scaled(vec_ctf((vec_int4)(a), 0), -(int)(scale)))
#define si_cuflt(a, scale) ((qword)__si_scaled(vec_ctf((vec_uint4)(a), 0), -(int)(scale)))
#define si_cflts(a, scale) ((qword)vec_cts(__si_scaled((vec_float4)(a), scale), 0))
#define si_cfltu(a, scale) ((qword)vec_ctu(__si_scaled((vec_float4)(a), scale), 0))

#define __SI_DOUBLES(name, count, element) __SI_EACH(name, count, vec_double2, vec_double2, element)
#define __SI_TEST(name, test) __SI_EACH(name, 2, vec_double2, vec_llong2, -(long long)(test))
__SI_DOUBLES(dfa, 2, __a[__i] + __b[__i])
__SI_DOUBLES(dfs, 2, __a[__i] - __b[__i])
__SI_DOUBLES(dfm, 2, __a[__i] * __b[__i])
__SI_DOUBLES(dfma, 3, __builtin_fma(__a[__i], __b[__i], __c[__i]))
__SI_DOUBLES(dfms, 3, __builtin_fma(__a[__i], __b[__i], -__c[__i]))
__SI_DOUBLES(dfnma, 3, -__builtin_fma(__a[__i], __b[__i], __c[__i]))
__SI_DOUBLES(dfnms, 3, -__builtin_fma(__a[__i], __b[__i], -__c[__i]))
__SI_EACH(fesd, 1, vec_float4, vec_double2, __a[2 * __i])
__SI_EACH(frds, 1, vec_double2, vec_float4, __i % 2 ? 0 : __a[__i / 2])
__SI_TEST(dfceq, __a[__i] == __b[__i])
__SI_TEST(dfcgt, __a[__i] > __b[__i])
__SI_TEST(dfcmeq, __builtin_fabs(__a[__i]) == __builtin_fabs(__b[__i]))
__SI_TEST(dfcmgt, __builtin_fabs(__a[__i]) > __builtin_fabs(__b[__i]))

/* Each negative kind's flag is half the positive one's. */
__PPU_INLINE long long __si_is_of_kind(double __a, int __wanted)
{
    int __kind = __builtin_fpclassify(SPU_SV_NAN, SPU_SV_POS_INFINITY, 0, SPU_SV_POS_DENORM,
                                      SPU_SV_POS_ZERO, __a);

    return (__kind >> (__a == __a && __builtin_signbit(__a))) & __wanted ? -1 : 0;
}

__PPU_INLINE qword si_dftsv(qword __a, int __wanted)
{
    vec_llong2 __d = {__si_is_of_kind(((vec_double2)__a)[0], __wanted),
                      __si_is_of_kind(((vec_double2)__a)[1], __wanted)};

    return (qword)__d;
}

/* Memory and control. A halt or a stop is a trap. */

#define __SI_AT(address) (*(qword *)((unsigned long)(address) & ~15ul))
#define si_lqa(address) __SI_AT(address)
#define si_lqr(address) __SI_AT(address)
#define si_lqd(a, offset) __SI_AT(si_to_uint(a) + ((offset) & ~15))
#define si_lqx(a, b) __SI_AT(si_to_uint(a) + si_to_uint(b))
#define si_stqa(value, address) ((void)(si_lqa(address) = (value)))
#define si_stqr(value, address) ((void)(si_lqa(address) = (value)))
#define si_stqd(value, a, offset) ((void)(si_lqd(a, offset) = (value)))
#define si_stqx(value, a, b) ((void)(si_lqx(a, b) = (value)))

#define __SI_HALT_IF(condition) ((condition) ? __builtin_trap() : (void)0)
#define si_heq(a, b) __SI_HALT_IF(si_to_int(a) == si_to_int(b))
#define si_hgt(a, b) __SI_HALT_IF(si_to_int(a) > si_to_int(b))
#define si_hlgt(a, b) __SI_HALT_IF(si_to_uint(a) > si_to_uint(b))
#define si_heqi(a, b) si_heq(a, si_from_int(b))
#define si_hgti(a, b) si_hgt(a, si_from_int(b))
#define si_hlgti(a, b) si_hlgt(a, si_from_int(b))
#define si_stop(code) __builtin_trap()
#define si_stopd(a, b, c) __builtin_trap()
#define si_nop() ((void)0)
#define si_lnop() ((void)0)
#define si_sync() __sync_synchronize()
#define si_syncc() __sync_synchronize()
#define si_dsync() __sync_synchronize()
#define si_fscrrd() si_il(0)
#define si_fscrwr(a) ((void)(a))
#define si_mfspr(number) si_il(0)
#define si_mtspr(number, a) ((void)(a))
#define si_rdch(channel) si_il(0)
#define si_rchcnt(channel) si_il(0)
#define si_wrch(channel, a) ((void)(a))

#endif
