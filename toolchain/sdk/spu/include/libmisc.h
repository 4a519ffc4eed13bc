/* The SDK's "Misc Library". <NAME.h> has the inline form _NAME. */
#ifndef _LIBMISC_H
#define _LIBMISC_H

#include <spu_intrinsics.h>
#include <stdint.h>
#include <stdlib.h>

/* Applies a macro to each function's result, name and up to three parameters. */
#define __SPU_LIBMISC(none, one, two, three)                                                       \
    two(void *, malloc_align, size_t, unsigned int)                                                \
    three(void *, calloc_align, size_t, size_t, unsigned int)                                      \
    three(void *, realloc_align, void *, size_t, unsigned int)                                     \
    one(vec_uchar16, load_vec_unaligned, unsigned char *)                                          \
    three(float, clamp, float, float, float)                                                       \
    three(vec_float4, clamp_v, vec_float4, vec_float4, vec_float4)                                 \
    one(float, clamp_0_to_1, float) one(vec_float4, clamp_0_to_1_v, vec_float4)                    \
    one(float, clamp_minus1_to_1, float) one(vec_float4, clamp_minus1_to_1_v, vec_float4)          \
    two(vec_float4, max_float_v, vec_float4, vec_float4)                                           \
    two(vec_float4, min_float_v, vec_float4, vec_float4)                                           \
    two(vec_int4, max_int_v, vec_int4, vec_int4) two(vec_int4, min_int_v, vec_int4, vec_int4)      \
    one(float, max_vec_float3, vec_float4) one(float, max_vec_float4, vec_float4)                  \
    one(float, min_vec_float3, vec_float4) one(float, min_vec_float4, vec_float4)                  \
    one(int, max_vec_int3, vec_int4) one(int, max_vec_int4, vec_int4)                              \
    one(int, min_vec_int3, vec_int4) one(int, min_vec_int4, vec_int4) none(vec_int4, rand_v)       \
    none(float, rand_0_to_1) none(vec_float4, rand_0_to_1_v) none(float, rand_minus1_to_1)         \
    none(vec_float4, rand_minus1_to_1_v)
#define __SPU_DECLARE_BARE(Result, name) Result name(void);

__BEGIN_DECLS
__SPU_LIBMISC(__SPU_DECLARE_BARE, __SPU_DECLARE, __SPU_DECLARE, __SPU_DECLARE)
void free_align(void *);
void srand_v(vec_uint4);
void store_vec_unaligned(unsigned char *, vec_uchar16);
size_t copy_from_ls(uint64_t __to, uint32_t __from, size_t);
size_t copy_to_ls(uint32_t __to, uint64_t __from, size_t);
__END_DECLS

#endif
