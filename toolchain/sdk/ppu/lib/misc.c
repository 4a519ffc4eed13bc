/* libmisc.h. */
#include <altivec.h>
#include <libmisc.h>
#include <malloc.h>
#include <string.h>
#include <vec_types.h>

void *malloc_align(size_t size, unsigned int log2)
{
    return size && log2 < 32 ? memalign((size_t)1 << log2, size) : NULL;
}

void free_align(void *memory) { free(memory); }

void *calloc_align(size_t count, size_t size, unsigned int log2)
{
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc_align(bytes, log2);

    return memory ? memset(memory, 0, bytes) : NULL;
}

void *realloc_align(void *old, size_t size, unsigned int log2)
{
    size_t kept = malloc_usable_size(old);
    void *memory = malloc_align(size, log2);

    if (memory && old)
        memcpy(memory, old, kept < size ? kept : size);
    if (memory || !size)
        free(old);
    return memory;
}

vec_uchar16 load_vec_unaligned(unsigned char *from)
{
    return vec_perm(vec_ld(0, from), vec_ld(15, from), vec_lvsl(0, from));
}

void store_vec_unaligned(unsigned char *to, vec_uchar16 bytes) { memcpy(to, &bytes, sizeof bytes); }

#define EXTREME(which, S, V)                                                                       \
    V which##_##S##_v(V a, V b) { return vec_##which(a, b); }                                      \
    S which##_vec_##S##3(V a)                                                                      \
    {                                                                                              \
        return vec_##which(vec_##which(a, vec_sld(a, a, 4)), vec_sld(a, a, 8))[0];                 \
    }                                                                                              \
    S which##_vec_##S##4(V a)                                                                      \
    {                                                                                              \
        a = vec_##which(a, vec_sld(a, a, 8));                                                      \
        return vec_##which(a, vec_sld(a, a, 4))[0];                                                \
    }
EXTREME(max, float, vec_float4)
EXTREME(min, float, vec_float4)
EXTREME(max, int, vec_int4)
EXTREME(min, int, vec_int4)

float clamp(float x, float least, float most) { return x < least ? least : x > most ? most : x; }
float clamp_0_to_1(float x) { return clamp(x, 0, 1); }
float clamp_minus1_to_1(float x) { return clamp(x, -1, 1); }

vec_float4 clamp_v(vec_float4 x, vec_float4 least, vec_float4 most)
{
    return vec_min(vec_max(x, least), most);
}

vec_float4 clamp_0_to_1_v(vec_float4 x) { return clamp_v(x, vec_splats(0.0f), vec_splats(1.0f)); }
vec_float4 clamp_minus1_to_1_v(vec_float4 x)
{
    return clamp_v(x, vec_splats(-1.0f), vec_splats(1.0f));
}

/* Four of Park and Miller's generators, as on the SPU. */

#define MODULUS 0x7fffffff

static vec_uint4 state = {0x2545f491, 0x4f6cdd1d, 0x1b873593, 0x5bd1e995};

void srand_v(vec_uint4 seed)
{
    for (int i = 0; i < 4; i++)
        state[i] = (seed[i] & MODULUS) % MODULUS ? seed[i] & MODULUS : 1;
}

vec_int4 rand_v(void)
{
    for (int i = 0; i < 4; i++) {
        uint64_t product = state[i] * 16807ull;
        uint32_t sum = (product & MODULUS) + (product >> 31);

        state[i] = (sum & MODULUS) + (sum >> 31);
    }
    return (vec_int4)state;
}

/* Only 24 bits are kept, so that rounding never gives 1. */
vec_float4 rand_0_to_1_v(void) { return vec_ctf(rand_v() >> 7, 24); }
vec_float4 rand_minus1_to_1_v(void) { return vec_ctf(rand_v() << 1 >> 7, 24); }
float rand_0_to_1(void) { return rand_0_to_1_v()[0]; }
float rand_minus1_to_1(void) { return rand_minus1_to_1_v()[0]; }
