/* The map stage of Mars's string match: one pass counts the matches, and the next writes them.
   With -DVECTOR it tests 64 places at a time, in AltiVec. Usage: mars PATTERN <text */
#include "common.h"
#include <altivec.h>

static unsigned char text[(4 << 20) + 256] __attribute__((aligned(128)));

static inline int scan(const char *pattern, int bytes, int from, int to, int count, int *offsets)
{
    unsigned char first = pattern[0], last = pattern[bytes - 1];

    for (int at = from; at < to; at++)
        if (text[at] == first && text[at + bytes - 1] == last && !memcmp(text + at, pattern, bytes)) {
            if (offsets)
                offsets[count] = at;
            count++;
        }
    return count;
}

static int pass(const char *pattern, int length, int *offsets)
{
    int bytes = strlen(pattern), count = 0;
#ifdef VECTOR
    typedef vector unsigned char quad;
    quad first = vec_splats((unsigned char)pattern[0]), zero = {0};
    quad last = vec_splats((unsigned char)pattern[bytes - 1]), skew = vec_lvsl(bytes - 1, text);

    for (int group = 0; group < length; group += 64) {
        quad any = zero, hits[4];

        __builtin_prefetch(text + group + 640);
        for (int part = 0; part < 4; part++) {
            const unsigned char *head = text + group + 16 * part, *far = head + bytes - 1;
            quad tail = vec_perm(vec_ld(0, far), vec_ld(16, far), skew);

            any |= hits[part] = (quad)vec_cmpeq(vec_ld(0, head), first) & (quad)vec_cmpeq(tail, last);
        }
        if (vec_all_eq(any, zero))
            continue;
#pragma GCC unroll 4
        for (int part = 0, at = group; part < 4; part++, at += 16)
            if (vec_any_ne(hits[part], zero))
                count = scan(pattern, bytes, at, at + 16, count, offsets);
    }
    return count;
#else
    return scan(pattern, bytes, 0, length, count, offsets);
#endif
}

int main(int argc, char **argv)
{
    int length = fread(text, 1, sizeof text - 256, stdin);
    long long began = now();
    int *volatile offsets = malloc(sizeof(int) * (1 + pass(argv[1], length, NULL)));

    return report(began, pass(argv[1], length, offsets));
}
