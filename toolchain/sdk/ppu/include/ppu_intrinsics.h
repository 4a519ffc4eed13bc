/* The PPU's specific intrinsics, from the "C/C++ Language Extensions", 2.6. Those with a literal
   operand are macros. */
#ifndef _PPU_INTRINSICS_H
#define _PPU_INTRINSICS_H

#include <bits/declarations.h>
#include <bits/prelude.h>

/* Ordering, priority and delays */

#define __PPU_BARE(name)                                                                           \
    __PPU_INLINE void __##name(void) { __asm__ volatile(#name : : : "memory"); }
__PPU_BARE(cctph)
__PPU_BARE(cctpl)
__PPU_BARE(cctpm)
__PPU_BARE(db8cyc)
__PPU_BARE(db10cyc)
__PPU_BARE(db12cyc)
__PPU_BARE(db16cyc)
__PPU_BARE(eieio)
__PPU_BARE(isync)
__PPU_BARE(lwsync)
__PPU_BARE(nop)
__PPU_BARE(sync)

/* Caches */

#define __PPU_CACHE(name)                                                                          \
    __PPU_INLINE void __##name(const volatile void *__line)                                        \
    {                                                                                              \
        __asm__ volatile(#name " 0, %0" : : "r"(__line) : "memory");                                 \
    }
__PPU_CACHE(dcbf)
__PPU_CACHE(dcbst)
__PPU_CACHE(dcbt)
__PPU_CACHE(dcbtst)
__PPU_CACHE(dcbz)
__PPU_CACHE(icbi)

/* dcbt with a hint, which assemblers spell in different orders. */
#define __PPU_STREAM(hint, word)                                                                   \
    __extension__({                                                                                \
        __asm__ volatile(".long 0x7c00022c | " #hint " << 21 | %0 << 11" : : "r"(                    \
                             (unsigned long)(word))                                                \
                         : "memory");                                                              \
    })
#define __dcbt_TH1000(start, is_downward, is_unlimited, id)                                        \
    __PPU_STREAM(8, ((unsigned long)(start) & ~127ul) | ((is_downward) & 1) << 6 |                 \
                        ((is_unlimited) & 1) << 5 | ((id) & 15))
#define __dcbt_TH1010(go, stop, count, is_transient, is_unlimited, id)                             \
    __PPU_STREAM(10, ((go) & 1ul) << 31 | ((stop) & 3) << 29 | ((count) & 0x3ff) << 7 |            \
                         ((is_transient) & 1) << 6 | ((is_unlimited) & 1) << 5 | ((id) & 15))
#define __protected_stream_set(direction, start, id) __dcbt_TH1000(start, (direction) >> 1, 0, id)
#define __protected_unlimited_stream_set(direction, start, id)                                     \
    __dcbt_TH1000(start, (direction) >> 1, 1, id)
#define __protected_stream_count(count, id) __dcbt_TH1010(0, 0, count, 0, 0, id)
#define __protected_stream_go() __dcbt_TH1010(1, 0, 0, 0, 0, 0)
#define __protected_stream_stop(id) __dcbt_TH1010(0, 2, 0, 0, 0, id)
#define __protected_stream_stop_all() __dcbt_TH1010(0, 3, 0, 0, 0, 0)

/* Reversed and reserved accesses */

#define __PPU_LOAD(Type, name)                                                                     \
    __PPU_INLINE Type __##name(const volatile void *__from)                                        \
    {                                                                                              \
        Type __value;                                                                              \
                                                                                                   \
        __asm__ volatile(#name " %0, 0, %1" : "=r"(__value) : "r"(__from) : "memory");             \
        return __value;                                                                            \
    }
#define __PPU_STORE(Type, name)                                                                    \
    __PPU_INLINE void __##name(volatile void *__to, Type __value)                                  \
    {                                                                                              \
        __asm__ volatile(#name " %0, 0, %1" : : "r"(__value), "r"(__to) : "memory");                 \
    }
#define __PPU_CONDITIONAL(Type, name)                                                              \
    __PPU_INLINE int __##name(volatile void *__to, Type __value)                                   \
    {                                                                                              \
        unsigned int __cr;                                                                         \
                                                                                                   \
        __asm__ volatile(#name ". %1, 0, %2\nmfocrf %0, 0x80"                                      \
                         : "=r"(__cr)                                                              \
                         : "r"(__value), "r"(__to)                                                 \
                         : "cr0", "memory");                                                       \
        return __cr >> 29 & 1;                                                                     \
    }
__PPU_LOAD(unsigned short, lhbrx)
__PPU_LOAD(unsigned int, lwbrx)
__PPU_LOAD(unsigned int, lwarx)
__PPU_STORE(unsigned short, sthbrx)
__PPU_STORE(unsigned int, stwbrx)
__PPU_CONDITIONAL(unsigned int, stwcx)

#ifdef __powerpc64__
__PPU_LOAD(unsigned long long, ldbrx)
__PPU_LOAD(unsigned long long, ldarx)
__PPU_STORE(unsigned long long, stdbrx)
__PPU_CONDITIONAL(unsigned long long, stdcx)
#else
__PPU_INLINE unsigned long long __ldbrx(const volatile void *__from)
{
    return (unsigned long long)__lwbrx((const volatile char *)__from + 4) << 32 | __lwbrx(__from);
}

__PPU_INLINE void __stdbrx(volatile void *__to, unsigned long long __value)
{
    __stwbrx(__to, (unsigned int)__value);
    __stwbrx((volatile char *)__to + 4, (unsigned int)(__value >> 32));
}
#endif

/* Integers */

/* One instruction. Its result is operand 0. */
#define __PPU_RESULT(Type, constraint, text, ...)                                                  \
    __extension__({                                                                                \
        Type __result;                                                                             \
                                                                                                   \
        __asm__ volatile(text : constraint(__result) : __VA_ARGS__);                               \
        __result;                                                                                  \
    })
#define __PPU_WORD(text, ...) __PPU_RESULT(unsigned int, "=r", text, __VA_ARGS__)

__PPU_INLINE unsigned int __cntlzw(unsigned int __a) { return __a ? __builtin_clz(__a) : 32; }
__PPU_INLINE unsigned int __cntlzd(unsigned long long __a)
{
    return __a ? __builtin_clzll(__a) : 64;
}
__PPU_INLINE int __mulhw(int __a, int __b) { return (int)((long long)__a * __b >> 32); }
__PPU_INLINE unsigned int __mulhwu(unsigned int __a, unsigned int __b)
{
    return (unsigned int)((unsigned long long)__a * __b >> 32);
}

#define __rlwinm(a, sh, mb, me)                                                                    \
    __PPU_WORD("rlwinm %0, %1, %2, %3, %4", "r"((unsigned int)(a)), "i"(sh), "i"(mb), "i"(me))
#define __rlwnm(a, b, mb, me)                                                                      \
    __PPU_WORD("rlwnm %0, %1, %2, %3, %4", "r"((unsigned int)(a)), "r"((unsigned int)(b)),         \
               "i"(mb), "i"(me))
#define __rlwimi(a, b, sh, mb, me)                                                                 \
    __PPU_WORD("rlwimi %0, %2, %3, %4, %5", "0"((unsigned int)(a)), "r"((unsigned int)(b)),        \
               "i"(sh), "i"(mb), "i"(me))

#define __mfspr(spr) __PPU_RESULT(unsigned long, "=r", "mfspr %0, %1", "i"(spr))
#define __mtspr(spr, value)                                                                        \
    __extension__({ __asm__ volatile("mtspr %0, %1" : : "i"(spr), "r"((unsigned long)(value))); })

#ifdef __powerpc64__
#define __PPU_ROTATE(name, a, kind, count, bit)                                                    \
    __PPU_RESULT(unsigned long long, "=r", #name " %0, %1, %2, %3", "r"((unsigned long long)(a)),  \
                 kind((unsigned long long)(count)), "i"(bit))
#define __rldcl(a, b, mb) __PPU_ROTATE(rldcl, a, "r", b, mb)
#define __rldcr(a, b, me) __PPU_ROTATE(rldcr, a, "r", b, me)
#define __rldic(a, sh, mb) __PPU_ROTATE(rldic, a, "i", sh, mb)
#define __rldicl(a, sh, mb) __PPU_ROTATE(rldicl, a, "i", sh, mb)
#define __rldicr(a, sh, me) __PPU_ROTATE(rldicr, a, "i", sh, me)
#define __rldimi(a, b, sh, mb)                                                                     \
    __PPU_RESULT(unsigned long long, "=r", "rldimi %0, %2, %3, %4", "0"((unsigned long long)(a)),  \
                 "r"((unsigned long long)(b)), "i"(sh), "i"(mb))

__PPU_INLINE long long __mulhd(long long __a, long long __b)
{
    return (long long)(__extension__(__int128) __a * __b >> 64);
}

__PPU_INLINE unsigned long long __mulhdu(unsigned long long __a, unsigned long long __b)
{
    return (unsigned long long)(__extension__(unsigned __int128) __a * __b >> 64);
}

__PPU_INLINE unsigned long long __mftb(void) { return __mfspr(268); }
#else
/* The upper half is read twice, in case the lower one carries. */
__PPU_INLINE unsigned long long __mftb(void)
{
    unsigned long __upper, __lower;

    do {
        __upper = __mfspr(269);
        __lower = __mfspr(268);
    } while (__upper != __mfspr(269));
    return (unsigned long long)__upper << 32 | __lower;
}
#endif

/* Floating point */

#define __PPU_REAL1(Result, Type, name, mnemonic)                                                  \
    __PPU_INLINE Result __##name(Type __a)                                                         \
    {                                                                                              \
        return __PPU_RESULT(Result, "=f", #mnemonic " %0, %1", "f"(__a));                          \
    }
#define __PPU_REAL2(Type, name)                                                                    \
    __PPU_INLINE Type __##name(Type __a, Type __b)                                                 \
    {                                                                                              \
        return __PPU_RESULT(Type, "=f", #name " %0, %1, %2", "f"(__a), "f"(__b));                  \
    }
#define __PPU_REAL3(Type, name, mnemonic)                                                          \
    __PPU_INLINE Type __##name(Type __a, Type __b, Type __c)                                       \
    {                                                                                              \
        return __PPU_RESULT(Type, "=f", #mnemonic " %0, %1, %2, %3", "f"(__a), "f"(__b), "f"(__c));\
    }
__PPU_REAL1(double, double, fabs, fabs)
__PPU_REAL1(float, float, fabsf, fabs)
__PPU_REAL1(double, double, fnabs, fnabs)
__PPU_REAL1(float, float, fnabsf, fnabs)
__PPU_REAL1(float, float, fres, fres)
__PPU_REAL1(float, double, frsp, frsp)
__PPU_REAL1(double, double, frsqrte, frsqrte)
__PPU_REAL1(double, double, fsqrt, fsqrt)
__PPU_REAL1(float, float, fsqrts, fsqrts)
__PPU_REAL2(double, fmul)
__PPU_REAL2(float, fmuls)
__PPU_REAL3(double, fmadd, fmadd)
__PPU_REAL3(float, fmadds, fmadds)
__PPU_REAL3(double, fmsub, fmsub)
__PPU_REAL3(float, fmsubs, fmsubs)
__PPU_REAL3(double, fnmadd, fnmadd)
__PPU_REAL3(float, fnmadds, fnmadds)
__PPU_REAL3(double, fnmsub, fnmsub)
__PPU_REAL3(float, fnmsubs, fnmsubs)
__PPU_REAL3(double, fsel, fsel)
__PPU_REAL3(float, fsels, fsel)

typedef union {
    double __double;
    long long __bits;
} __ppu_register;

#define __PPU_TO_INTEGER(Result, name)                                                             \
    __PPU_INLINE Result __##name(double __a)                                                       \
    {                                                                                              \
        __ppu_register __own;                                                                      \
                                                                                                   \
        __own.__double = __PPU_RESULT(double, "=f", #name " %0, %1", "f"(__a));                      \
        return (Result)__own.__bits;                                                               \
    }
__PPU_TO_INTEGER(long long, fctid)
__PPU_TO_INTEGER(long long, fctidz)
__PPU_TO_INTEGER(int, fctiw)
__PPU_TO_INTEGER(int, fctiwz)

__PPU_INLINE double __fcfid(long long __a)
{
    __ppu_register __own;

    __own.__bits = __a;
    return __PPU_RESULT(double, "=f", "fcfid %0, %1", "f"(__own.__double));
}

#define __PPU_STATUS(text, ...) __extension__({ __asm__ volatile(text : : __VA_ARGS__ : "memory"); })
#define __mtfsb0(bit) __PPU_STATUS("mtfsb0 %0", "i"(bit))
#define __mtfsb1(bit) __PPU_STATUS("mtfsb1 %0", "i"(bit))
#define __mtfsf(fields, value) __PPU_STATUS("mtfsf %0, %1", "i"(fields), "f"((double)(value)))
#define __mtfsfi(field, value) __PPU_STATUS("mtfsfi %0, %1", "i"(field), "i"(value))

__PPU_INLINE double __mffs(void) { return __PPU_RESULT(double, "=f", "mffs %0", "i"(0)); }

__PPU_INLINE double __setflm(double __status)
{
    double __old = __mffs();

    __mtfsf(0xff, __status);
    return __old;
}

#endif
