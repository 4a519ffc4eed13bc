/* The inline forms of libmisc.h. */
#ifndef _BITS_LIBMISC_INLINE_H
#define _BITS_LIBMISC_INLINE_H

#include <libmisc.h>
#include <malloc.h>

/* An aligned block is an ordinary one, which free also takes. */

__SPU_INLINE void *_malloc_align(size_t __size, unsigned int __log2)
{
    return __size && __log2 < 32 ? memalign(1u << __log2, __size) : NULL;
}

__SPU_INLINE void _free_align(void *__memory) { free(__memory); }

__SPU_INLINE void *_calloc_align(size_t __count, size_t __size, unsigned int __log2)
{
    uint64_t __bytes = (uint64_t)__count * __size;
    void *__memory = __bytes >> 32 ? NULL : _malloc_align((size_t)__bytes, __log2);

    return __memory ? __builtin_memset(__memory, 0, (size_t)__bytes) : NULL;
}

__SPU_INLINE void *_realloc_align(void *__old, size_t __size, unsigned int __log2)
{
    size_t __kept = malloc_usable_size(__old);
    void *__memory = _malloc_align(__size, __log2);

    if (__memory && __old)
        __builtin_memcpy(__memory, __old, __kept < __size ? __kept : __size);
    if (__memory || !__size)
        free(__old);
    return __memory;
}

__SPU_INLINE vec_uchar16 _load_vec_unaligned(const unsigned char *__from)
{
    int __skipped = (uintptr_t)__from & 15;

    return spu_slqwbyte((vec_uchar16)si_lqd(si_from_ptr(__from), 0), __skipped) |
           spu_rlmaskqwbyte((vec_uchar16)si_lqd(si_from_ptr(__from + 15), 0), __skipped - 16);
}

__SPU_INLINE void _store_vec_unaligned(unsigned char *__to, vec_uchar16 __bytes)
{
    int __skipped = (uintptr_t)__to & 15;
    qword __first = si_from_ptr(__to), __last = si_from_ptr(__to + 15);
    qword __turned = (qword)spu_rlqwbyte(__bytes, -__skipped),
          __mask = (qword)spu_maskb(0xffff >> __skipped);

    si_stqd(si_selb(__turned, si_lqd(__last, 0), __mask), __last, 0);
    si_stqd(si_selb(si_lqd(__first, 0), __turned, __mask), __first, 0);
}

#define __SPU_EXTREME(which, S, V, first, second)                                                  \
    __SPU_INLINE V _##which##_##S##_v(V __a, V __b)                                                \
    {                                                                                              \
        return spu_sel(__a, __b, spu_cmpgt(first, second));                                        \
    }                                                                                              \
    __SPU_INLINE S _##which##_vec_##S##3(V __a)                                                    \
    {                                                                                              \
        return _##which##_##S##_v(_##which##_##S##_v(__a, spu_rlqwbyte(__a, 4)),                   \
                                  spu_rlqwbyte(__a, 8))[0];                                        \
    }                                                                                              \
    __SPU_INLINE S _##which##_vec_##S##4(V __a)                                                    \
    {                                                                                              \
        __a = _##which##_##S##_v(__a, spu_rlqwbyte(__a, 8));                                       \
        return _##which##_##S##_v(__a, spu_rlqwbyte(__a, 4))[0];                                   \
    }
__SPU_EXTREME(max, float, vec_float4, __b, __a)
__SPU_EXTREME(min, float, vec_float4, __a, __b)
__SPU_EXTREME(max, int, vec_int4, __b, __a)
__SPU_EXTREME(min, int, vec_int4, __a, __b)

__SPU_INLINE vec_float4 _clamp_v(vec_float4 __x, vec_float4 __least, vec_float4 __most)
{
    return _min_float_v(_max_float_v(__x, __least), __most);
}

__SPU_INLINE float _clamp(float __x, float __least, float __most)
{
    return __x < __least ? __least : __x > __most ? __most : __x;
}

__SPU_INLINE float _clamp_0_to_1(float __x) { return _clamp(__x, 0, 1); }
__SPU_INLINE float _clamp_minus1_to_1(float __x) { return _clamp(__x, -1, 1); }
__SPU_INLINE vec_float4 _clamp_0_to_1_v(vec_float4 __x)
{
    return _clamp_v(__x, spu_splats(0.0f), spu_splats(1.0f));
}

__SPU_INLINE vec_float4 _clamp_minus1_to_1_v(vec_float4 __x)
{
    return _clamp_v(__x, spu_splats(-1.0f), spu_splats(1.0f));
}

/* Four of Park and Miller's generators: times 16807, modulo 2^31 - 1. */

__BEGIN_DECLS
extern vec_uint4 __spu_rand_v_state;
__END_DECLS

__SPU_INLINE void _srand_v(vec_uint4 __seed)
{
    __seed = spu_and(__seed, 0x7fffffff);
    __spu_rand_v_state =
        spu_sel(__seed, spu_splats(1u), spu_cmpeq(__seed, 0) | spu_cmpeq(__seed, 0x7fffffff));
}

__SPU_INLINE vec_int4 _rand_v(void)
{
    vec_ushort8 __halves = (vec_ushort8)__spu_rand_v_state,
                __factor = spu_splats((unsigned short)16807);
    vec_uint4 __high = spu_mule(__halves, __factor);
    vec_uint4 __next =
        spu_mulo(__halves, __factor) + spu_and(spu_sl(__high, 16), 0x7fffffff) + spu_sr(__high, 15);

    __spu_rand_v_state = spu_and(__next, 0x7fffffff) + spu_sr(__next, 31);
    return (vec_int4)__spu_rand_v_state;
}

__SPU_INLINE vec_float4 _rand_0_to_1_v(void) { return spu_convtf(_rand_v(), 31); }
__SPU_INLINE vec_float4 _rand_minus1_to_1_v(void) { return spu_convtf(spu_sl(_rand_v(), 1), 31); }
__SPU_INLINE float _rand_0_to_1(void) { return _rand_0_to_1_v()[0]; }
__SPU_INLINE float _rand_minus1_to_1(void) { return _rand_minus1_to_1_v()[0]; }

#endif
