/* The C library's memcpy stores each word before it loads the next, and the PPE, which issues in order,
   then waits for every load. This one keeps several loads in flight. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;
typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned_word;
typedef uint32_t __attribute__((vector_size(16), may_alias)) quad;

#define COPY(TO, FROM)                                                                \
    for (; bytes >= 4 * sizeof(TO); bytes -= 4 * sizeof(TO)) {                        \
        const FROM *from = (const FROM *)in;                                          \
        TO *to = (TO *)out, a = from[0], b = from[1], c = from[2], d = from[3];       \
        to[0] = a, to[1] = b, to[2] = c, to[3] = d;                                   \
        in += 4 * sizeof(TO), out += 4 * sizeof(TO);                                  \
    }

__attribute__((no_builtin)) void *memcpy(void *restrict start, const void *restrict source, size_t bytes)
{
    const unsigned char *in = source;
    unsigned char *out = start;

    for (; bytes && (uintptr_t)out % 4; bytes--)
        *out++ = *in++;
    if (bytes >= 128 && ((uintptr_t)in - (uintptr_t)out) % 16 == 0)
        for (; (uintptr_t)out % 16; bytes -= 4, in += 4, out += 4)
            *(word *)out = *(const word *)in;
    if (((uintptr_t)in | (uintptr_t)out) % 16 == 0)
        COPY(quad, quad)
    COPY(word, unaligned_word)
    for (; bytes >= 4; bytes -= 4, in += 4, out += 4)
        *(word *)out = *(const unaligned_word *)in;
    while (bytes--)
        *out++ = *in++;
    return start;
}
