/* Blocks of bytes, a quadword at a time. No quadword is touched that holds none of the bytes asked
   for, as a DMA may be under way there. */
#include <spu_intrinsics.h>
#include <stdint.h>
#include <string.h>

#define INLINE __SPU_INLINE

INLINE vec_uchar16 *quad_of(uintptr_t address) { return (vec_uchar16 *)(address & ~15u); }
INLINE uintptr_t lesser(uintptr_t a, uintptr_t b) { return a < b ? a : b; }
INLINE uintptr_t greater(uintptr_t a, uintptr_t b) { return a > b ? a : b; }

/* The bytes of its quadword from an address on, and those up to and including one. */
INLINE vec_uchar16 mask_from(uintptr_t first) { return spu_maskb(0xffff >> (first & 15)); }
INLINE vec_uchar16 mask_through(uintptr_t last) { return spu_maskb(0xffff8000 >> (last & 15)); }

INLINE void merge(vec_uchar16 *into, vec_uchar16 bytes, vec_uchar16 mask)
{
    *into = spu_sel(*into, bytes, mask);
}

/* The shuffle that takes 16 bytes from two quadwords, after skipping up to 16. */
INLINE vec_uchar16 window(unsigned int skipped)
{
    const vec_uchar16 counting = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec_uchar16)((vec_uint4)counting + (vec_uint4)spu_splats((unsigned char)skipped));
}

/* Reads ahead of what it writes, so memmove can use it to move bytes down. */
__attribute__((noinline)) void *memcpy(void *to, const void *from, size_t size)
{
    uintptr_t start = (uintptr_t)to, end = start + size - 1;
    uintptr_t source = (uintptr_t)from, source_end = source + size - 1;
    uintptr_t head_end = source + (~start & 15);
    vec_uchar16 *out = quad_of(start), *last = quad_of(end);
    const vec_uchar16 *in = quad_of(head_end);
    vec_uchar16 pattern = window((head_end & 15) + 1), held, head, tail;

    if (__builtin_expect(size == 0, 0))
        return to;
    held = *quad_of(lesser(head_end, source_end));
    head = spu_shuffle(*quad_of(source), held, pattern);
    tail = *quad_of(source_end);
    if (out == last) {
        merge(out, head, mask_from(start) & mask_through(end));
        return to;
    }
    merge(out++, head, mask_from(start));
#pragma nounroll
    for (; out + 4 <= last; out += 4, in += 4) {
        vec_uchar16 a = in[1], b = in[2], c = in[3], d = in[4];

        out[0] = spu_shuffle(held, a, pattern);
        out[1] = spu_shuffle(a, b, pattern);
        out[2] = spu_shuffle(b, c, pattern);
        out[3] = spu_shuffle(c, d, pattern);
        held = d;
    }
#pragma nounroll
    while (out < last) {
        vec_uchar16 next = *++in;

        *out++ = spu_shuffle(held, next, pattern);
        held = next;
    }
    merge(last, spu_shuffle(held, tail, pattern), mask_through(end));
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    uintptr_t start = (uintptr_t)to, end = start + size - 1, source = (uintptr_t)from;
    uintptr_t tail_start = source + size - 1 - (end & 15);
    vec_uchar16 *first = quad_of(start), *out = quad_of(end);
    const vec_uchar16 *in = quad_of(tail_start);
    vec_uchar16 pattern = window(tail_start & 15), held, head;

    /* Within one quadword, memcpy reads everything before it writes. */
    if (start - source >= size || first == out)
        return memcpy(to, from, size);
    held = *quad_of(greater(tail_start, source));
    head = *quad_of(source);
    merge(out--, spu_shuffle(held, *quad_of(source + size - 1), pattern), mask_through(end));
#pragma nounroll
    while (out > first) {
        vec_uchar16 next = *--in;

        *out-- = spu_shuffle(next, held, pattern);
        held = next;
    }
    merge(first, spu_shuffle(head, held, pattern), mask_from(start));
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    uintptr_t start = (uintptr_t)to, end = start + size - 1;
    vec_uchar16 *out = quad_of(start), *last = quad_of(end);
    vec_uchar16 bytes = spu_splats((unsigned char)byte);

    if (__builtin_expect(size == 0, 0))
        return to;
    if (out == last) {
        merge(out, bytes, mask_from(start) & mask_through(end));
        return to;
    }
    merge(out++, bytes, mask_from(start));
    merge(last, bytes, mask_through(end));
#pragma nounroll
    for (; out + 8 <= last; out += 8)
        out[0] = out[1] = out[2] = out[3] = out[4] = out[5] = out[6] = out[7] = bytes;
#pragma nounroll
    while (out < last)
        *out++ = bytes;
    return to;
}

/* A bit for each byte of a comparison, the first in bit 15. */
INLINE unsigned int hits_in(vec_uchar16 comparison) { return spu_gather(comparison)[0]; }
INLINE unsigned int first_hit(unsigned int hits) { return __builtin_clz(hits) - 16; }

/* The 16 bytes at an address, of which those after `last` are arbitrary. */
INLINE vec_uchar16 load_up_to(uintptr_t at, uintptr_t last)
{
    return spu_shuffle(*quad_of(at), *quad_of(lesser(at + 15, last)), window(at & 15));
}

int memcmp(const void *left, const void *right, size_t size)
{
    uintptr_t a = (uintptr_t)left, b = (uintptr_t)right;

#pragma nounroll
    for (size_t done = 0; done < size; done += 16) {
        vec_uchar16 x = load_up_to(a + done, a + size - 1), y = load_up_to(b + done, b + size - 1);
        unsigned int differing = hits_in(~spu_cmpeq(x, y));

        if (differing) {
            unsigned int at = first_hit(differing);
            return done + at < size ? x[at] - y[at] : 0;
        }
    }
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    uintptr_t start = (uintptr_t)bytes;
    const vec_uchar16 *in = quad_of(start);
    unsigned int hits, at;

    if (size == 0)
        return NULL;
    hits = hits_in(spu_cmpeq(*in, wanted)) & 0xffff >> (start & 15);
#pragma nounroll
    while (!hits) {
        if ((uintptr_t)++in - start >= size)
            return NULL;
        hits = hits_in(spu_cmpeq(*in, wanted));
    }
    at = (uintptr_t)in + first_hit(hits);
    return at - start < size ? (void *)at : NULL;
}

size_t strlen(const char *text)
{
    uintptr_t start = (uintptr_t)text;
    const vec_uchar16 *in = quad_of(start);
    unsigned int hits = hits_in(spu_cmpeq(*in, 0)) & 0xffff >> (start & 15);

    while (!hits)
        hits = hits_in(spu_cmpeq(*++in, 0));
    return (uintptr_t)in + first_hit(hits) - start;
}
