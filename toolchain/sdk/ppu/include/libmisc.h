/* The SDK's "Misc Library". <NAME.h> has the form _NAME, which is the same function. */
#ifndef _LIBMISC_H
#define _LIBMISC_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/cdefs.h>

#define __PPU_MISC(Result, name, ...)                                                              \
    Result name(__VA_ARGS__);                                                                      \
    Result _##name(__VA_ARGS__) __asm__(#name);

__BEGIN_DECLS
/* The last parameter is the logarithm of the alignment. Such a block is one that free also takes. */
__PPU_MISC(void *, malloc_align, size_t, unsigned int)
__PPU_MISC(void *, calloc_align, size_t, size_t, unsigned int)
__PPU_MISC(void *, realloc_align, void *, size_t, unsigned int)
__PPU_MISC(void, free_align, void *)

__PPU_MISC(float, clamp, float, float, float)
__PPU_MISC(float, clamp_0_to_1, float)
__PPU_MISC(float, clamp_minus1_to_1, float)
__PPU_MISC(float, rand_0_to_1, void)
__PPU_MISC(float, rand_minus1_to_1, void)

#ifdef __ALTIVEC__
__PPU_MISC(__vector unsigned char, load_vec_unaligned, unsigned char *)
__PPU_MISC(void, store_vec_unaligned, unsigned char *, __vector unsigned char)
__PPU_MISC(__vector float, clamp_v, __vector float, __vector float, __vector float)
__PPU_MISC(__vector float, clamp_0_to_1_v, __vector float)
__PPU_MISC(__vector float, clamp_minus1_to_1_v, __vector float)

#define __PPU_EXTREME(which, S)                                                                    \
    __PPU_MISC(__vector S, which##_##S##_v, __vector S, __vector S)                                \
    __PPU_MISC(S, which##_vec_##S##3, __vector S)                                                  \
    __PPU_MISC(S, which##_vec_##S##4, __vector S)
__PPU_EXTREME(max, float)
__PPU_EXTREME(min, float)
__PPU_EXTREME(max, int)
__PPU_EXTREME(min, int)

__PPU_MISC(void, srand_v, __vector unsigned int)
__PPU_MISC(__vector int, rand_v, void)
__PPU_MISC(__vector float, rand_0_to_1_v, void)
__PPU_MISC(__vector float, rand_minus1_to_1_v, void)
#endif
__END_DECLS

#endif
