/* The part of vmx2spu.h that moves bytes: permutations, loads and stores. */

#define vec_extract spu_extract
#define vec_insert spu_insert
#define vec_promote spu_promote
#define vec_splats spu_splats
#define vec_sel spu_sel
#define vec_splat_s8(n) spu_splats((signed char)(n))
#define vec_splat_s16(n) spu_splats((short)(n))
#define vec_splat_s32(n) spu_splats((int)(n))
#define vec_splat_u8(n) spu_splats((unsigned char)(n))
#define vec_splat_u16(n) spu_splats((unsigned short)(n))
#define vec_splat_u32(n) spu_splats((unsigned int)(n))

/* The shuffle whose byte number i is byte(i, size). */
#define __VMX_PATTERN(byte, size)                                                                  \
    ((vec_uchar16){byte(0, size), byte(1, size), byte(2, size), byte(3, size), byte(4, size),      \
                   byte(5, size), byte(6, size), byte(7, size), byte(8, size), byte(9, size),      \
                   byte(10, size), byte(11, size), byte(12, size), byte(13, size), byte(14, size), \
                   byte(15, size)})
#define __VMX_SAME(i, size) i
#define __VMX_MERGE_HIGH(i, size) i / size / 2 * size + i % size + i / size % 2 * 16
#define __VMX_MERGE_LOW(i, size) __VMX_MERGE_HIGH(i, size) + 8
#define __VMX_LOW_HALVES(i, size) i / size * 2 * size + size + i % size

__SPU_INLINE vec_uchar16 __vmx_counting_from(int __first)
{
    return (vec_uchar16)((vec_uint4)__VMX_PATTERN(__VMX_SAME, 1) +
                         (vec_uint4)vec_splat_u8(__first));
}

#define __VMX_PERMUTATIONS(V, S, U)                                                                \
    __VMX3(V, vec_perm, V, V, vec_uchar16, spu_shuffle(__a, __b, spu_and(__c, 31)))                \
    __VMX3(V, vec_sld, V, V, int, spu_shuffle(__a, __b, __vmx_counting_from(__c & 15)))            \
    __VMX2(V, vec_mergeh, V, V, spu_shuffle(__a, __b, __VMX_PATTERN(__VMX_MERGE_HIGH, sizeof(S)))) \
    __VMX2(V, vec_mergel, V, V, spu_shuffle(__a, __b, __VMX_PATTERN(__VMX_MERGE_LOW, sizeof(S))))  \
    __VMX2(V, vec_splat, V, int, spu_splats(spu_extract(__a, __b)))                                \
    __VMX2(V, vec_sll, V, vec_uchar16, spu_slqw(__a, __b[15]))                                     \
    __VMX2(V, vec_srl, V, vec_uchar16, spu_srqw(__a, __b[15]))                                     \
    __VMX2(V, vec_slo, V, vec_uchar16, spu_slqwbyte(__a, __b[15] >> 3 & 15))                       \
    __VMX2(V, vec_sro, V, vec_uchar16, spu_srqwbyte(__a, __b[15] >> 3 & 15))
__VMX_ALL(__VMX_PERMUTATIONS)

#define __VMX_PACK(Narrow, Wide, size)                                                             \
    __VMX2(Narrow, vec_pack, Wide, Wide,                                                           \
           spu_shuffle(__a, __b, __VMX_PATTERN(__VMX_LOW_HALVES, size)))
__VMX_PACK(vec_uchar16, vec_ushort8, 1)
__VMX_PACK(vec_char16, vec_short8, 1)
__VMX_PACK(vec_ushort8, vec_uint4, 2)
__VMX_PACK(vec_short8, vec_int4, 2)

/* A pixel has 1, 5, 5 and 5 bits, or a byte for each. */
__VMX1(vec_uint4, __vmx_narrow_pixels, vec_uint4,
       spu_and(spu_sr(__a, 9), 0xfc00) | spu_and(spu_sr(__a, 6), 0x3e0) |
           spu_and(spu_sr(__a, 3), 0x1f))
__VMX1(vec_uint4, __vmx_wide_pixels, vec_uint4,
       spu_and(__a, 0xff00001f) | spu_and(spu_sl(__a, 6), 0x1f0000) |
           spu_and(spu_sl(__a, 3), 0x1f00))
__VMX2(vec_pixel8, vec_packpx, vec_uint4, vec_uint4,
       vec_pack(__vmx_narrow_pixels(__a), __vmx_narrow_pixels(__b)))

/* Pixels and boolean halfwords are one type. As in the SDK, a macro chooses between them. */
#ifdef SUPPORT_UNPACK_PIXEL
#define __VMX_WIDENED(halves) __vmx_wide_pixels(halves)
#else
#define __VMX_WIDENED(halves) halves
#endif
#define __VMX_UNPACK(name, merge)                                                                  \
    __VMX1(vec_short8, name, vec_char16, spu_extend(merge(__a, __a)))                              \
    __VMX1(vec_int4, name, vec_short8, spu_extend(merge(__a, __a)))                                \
    __VMX1(vec_bshort8, name, vec_bchar16, name((vec_char16)__a))                                  \
    __VMX1(vec_uint4, name, vec_pixel8, __VMX_WIDENED(name((vec_short8)__a)))
__VMX_UNPACK(vec_unpackh, vec_mergeh)
__VMX_UNPACK(vec_unpackl, vec_mergel)

__SPU_INLINE int __vmx_skew(int __offset, const volatile void *__base)
{
    return ((unsigned int)__base + __offset) & 15;
}

__SPU_INLINE qword *__vmx_quadword(int __offset, const volatile void *__base)
{
    return (qword *)(((unsigned int)__base + __offset) & ~15u);
}

#define vec_lvsl(offset, base) __vmx_counting_from(__vmx_skew(offset, base))
#define vec_lvsr(offset, base) __vmx_counting_from(16 - __vmx_skew(offset, base))

/* Stores the bytes whose bits are set in the low half of `bits`. */
__SPU_INLINE void __vmx_store_some(qword *__to, qword __bytes, unsigned int __bits)
{
    *__to = spu_sel(*__to, __bytes, spu_maskb(__bits));
}

#define __VMX_STORE(name, V, Target, bytes, bits)                                                  \
    __SPU_GENERIC void name(V __v, int __a, volatile Target *__b)                                  \
    {                                                                                              \
        int __skew = __vmx_skew(__a, __b);                                                         \
                                                                                                   \
        (void)__skew;                                                                              \
        __vmx_store_some(__vmx_quadword(__a, __b), (qword)bytes, bits);                            \
    }
#define __VMX_ACCESS(V, Target)                                                                    \
    __VMX2(V, vec_ld, int, const volatile Target *, *__vmx_quadword(__a, __b))                     \
    __VMX2(V, vec_lvlx, int, const volatile Target *,                                              \
           spu_slqwbyte(vec_ld(__a, __b), __vmx_skew(__a, __b)))                                   \
    __VMX2(V, vec_lvrx, int, const volatile Target *,                                              \
           spu_srqwbyte(vec_ld(__a, __b), 16 - __vmx_skew(__a, __b)))                              \
    __VMX_STORE(vec_stvlx, V, Target, spu_srqwbyte(__v, __skew), 0xffff >> __skew)                 \
    __VMX_STORE(vec_stvrx, V, Target, spu_rlqwbyte(__v, -__skew), 0xffff0000 >> __skew)
#define __VMX_MEMORY(V, S, U)                                                                      \
    __VMX_ACCESS(V, V)                                                                             \
    __VMX_ACCESS(V, S)                                                                             \
    __SPU_GENERIC void vec_st(V __v, int __a, volatile void *__b)                                  \
    {                                                                                              \
        *__vmx_quadword(__a, __b) = (qword)__v;                                                    \
    }                                                                                              \
    __VMX_STORE(vec_ste, V, void, __v, (0xffff0000 >> sizeof(S) & 0xffff) >> (__skew & -sizeof(S)))
__VMX_ALL(__VMX_MEMORY)

#define vec_lde vec_ld
#define vec_ldl vec_ld
#define vec_lvlxl vec_lvlx
#define vec_lvrxl vec_lvrx
#define vec_stl vec_st
#define vec_stvlxl vec_stvlx
#define vec_stvrxl vec_stvrx
