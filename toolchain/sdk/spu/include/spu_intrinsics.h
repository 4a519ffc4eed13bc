/* The intrinsics of "C/C++ Language Extensions for Cell Broadband Engine Architecture", 2.6.

   The compiler turns a call of the symbol __si_MNEMONIC into that instruction, and ignores what
   follows a second pair of underscores. */
#ifndef _SPU_INTRINSICS_H
#define _SPU_INTRINSICS_H

#include <bits/declarations.h>
#include <bits/spu_constants.h>
#include <vec_types.h>

/* An instruction depends on its operands alone, or also on memory, or has an effect. */
#define __SPU_COMPUTES __attribute__((__const__, __nothrow__))
#define __SPU_READS __attribute__((__pure__, __nothrow__))
#define __SPU_ACTS __attribute__((__nothrow__))

/* Keeps Clang from joining two calls into one whose immediate or channel is a variable. */
#define __SPU_LITERAL __attribute__((__nomerge__))

__BEGIN_DECLS

#include <bits/spu_specific.h>

__SPU_ACTS void si_syncc(void) __asm__("__si_syncc");

/* A call that only happens on an event is a routine of the library. */
void si_bisled(qword) __asm__("__spu_bisled");
void si_bisledd(qword) __asm__("__spu_bisledd");
void si_bislede(qword) __asm__("__spu_bislede");
#define spu_bisled(function) si_bisled(si_from_ptr(function))
#define spu_bisled_d(function) si_bisledd(si_from_ptr(function))
#define spu_bisled_e(function) si_bislede(si_from_ptr(function))

/* A scalar and a qword share the preferred slot, so these casts are no instruction. */
#define __SPU_CASTS(name, Scalar, Slot, Vector)                                                    \
    __SPU_INLINE Scalar si_to_##name(qword __a) { return (Scalar)((Vector)__a)[0]; }               \
    __SPU_INLINE qword si_from_##name(Scalar __a)                                                  \
    {                                                                                              \
        Vector __d;                                                                                \
        __d[0] = (Slot)__a;                                                                        \
        return (qword)__d;                                                                         \
    }
__SPU_CASTS(char, signed char, int, vec_int4)
__SPU_CASTS(uchar, unsigned char, int, vec_int4)
__SPU_CASTS(short, short, int, vec_int4)
__SPU_CASTS(ushort, unsigned short, int, vec_int4)
__SPU_CASTS(int, int, int, vec_int4)
__SPU_CASTS(uint, unsigned int, int, vec_int4)
__SPU_CASTS(llong, long long, long long, vec_llong2)
__SPU_CASTS(ullong, unsigned long long, long long, vec_llong2)
__SPU_CASTS(float, float, float, vec_float4)
__SPU_CASTS(double, double, double, vec_double2)
#undef __SPU_CASTS
__SPU_INLINE void *si_to_ptr(qword __a) { return (void *)si_to_uint(__a); }
#define si_from_ptr(pointer) si_from_uint((unsigned int)(pointer))

__SPU_LITERAL __SPU_ACTS unsigned int spu_readch(int) __asm__("__si_rdch__word");
__SPU_LITERAL __SPU_ACTS vec_uint4 spu_readchqw(int) __asm__("__si_rdch__quadword");
__SPU_LITERAL __SPU_ACTS unsigned int spu_readchcnt(int) __asm__("__si_rchcnt__word");
__SPU_LITERAL __SPU_ACTS void __spu_writech(int, unsigned int) __asm__("__si_wrch__word");
#define spu_writech(channel, word) __spu_writech(channel, (unsigned int)(word))
#define spu_writechqw(channel, ...) si_wrch(channel, (qword)(__VA_ARGS__))

__SPU_LITERAL __SPU_ACTS unsigned int spu_mfspr(int) __asm__("__si_mfspr__word");
__SPU_LITERAL __SPU_ACTS void spu_mtspr(int, unsigned int) __asm__("__si_mtspr__word");
__SPU_ACTS vec_uint4 spu_mffpscr(void) __asm__("__si_fscrrd__words");
#define spu_mtfpscr(...) si_fscrwr((qword)(__VA_ARGS__))
#define spu_dsync si_dsync
#define spu_sync si_sync
#define spu_sync_c si_syncc
#define spu_stop si_stop

/* Only a branch can turn interrupts on or off. */
__SPU_INLINE void spu_ienable(void)
{
    unsigned int __next;
    __asm__ __volatile__("ila %0,.+8\n\tbie %0" : "=r"(__next) : : "memory");
}

__SPU_INLINE void spu_idisable(void)
{
    unsigned int __next;
    __asm__ __volatile__("ila %0,.+8\n\tbid %0" : "=r"(__next) : : "memory");
}

/* The composite intrinsics. Their arguments are all computed before the first channel is written,
   and an address may be a pointer or a number. */
__SPU_INLINE void __spu_mfcdma32(unsigned int __ls, unsigned int __ea, unsigned int __size,
                                 unsigned int __tag, unsigned int __command)
{
    __spu_writech(MFC_LSA, __ls);
    __spu_writech(MFC_EAL, __ea);
    __spu_writech(MFC_Size, __size);
    __spu_writech(MFC_TagID, __tag);
    __spu_writech(MFC_Cmd, __command);
}

__SPU_INLINE void __spu_mfcdma64(unsigned int __ls, unsigned int __high, unsigned int __low,
                                 unsigned int __size, unsigned int __tag, unsigned int __command)
{
    __spu_writech(MFC_LSA, __ls);
    __spu_writech(MFC_EAH, __high);
    __spu_writech(MFC_EAL, __low);
    __spu_writech(MFC_Size, __size);
    __spu_writech(MFC_TagID, __tag);
    __spu_writech(MFC_Cmd, __command);
}

#define spu_mfcdma32(ls, ea, size, tag, command)                                                   \
    __spu_mfcdma32((unsigned int)(ls), (unsigned int)(ea), size, tag, command)
#define spu_mfcdma64(ls, high, low, size, tag, command)                                            \
    __spu_mfcdma64((unsigned int)(ls), (unsigned int)(high), (unsigned int)(low), size, tag,       \
                   command)

__SPU_INLINE unsigned int spu_mfcstat(unsigned int __update)
{
    __spu_writech(MFC_WrTagUpdate, __update);
    return spu_readch(MFC_RdTagStat);
}

__END_DECLS

#define __align_hint(pointer, base, offset)                                                        \
    ((void)__builtin_assume_aligned((const void *)(pointer), (base) ? (base) : 1, offset))

#ifdef __cplusplus
extern "C++" {
#endif
#include <bits/spu_generic.h>
#ifdef __cplusplus
}
#endif

#endif
