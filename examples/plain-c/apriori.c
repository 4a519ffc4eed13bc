/* Level 2 of DDCapriori: every pair of frequent items against every basket, eight pairs at a time.
   With -DVECTOR it is the paper's test, in AltiVec. Usage: apriori SUPPORT <baskets */
#include "common.h"
#include <altivec.h>

#define GROUP 8
#define MOST_ITEMS 256
/* Marks the last item of a basket, or the first of its last vector. */
#define LAST 0x80000000u

static uint32_t words[1 << 20] __attribute__((aligned(16)));
static uint32_t pairs[MOST_ITEMS * MOST_ITEMS / 2][4] __attribute__((aligned(16)));
static uint32_t supports[MOST_ITEMS * MOST_ITEMS / 2];

#ifdef VECTOR
#define LANES 4
typedef vector unsigned int quad;

static void count(int first, int length)
{
    const quad zero = {0}, ids = {~LAST, ~LAST, ~LAST, ~LAST}, *whole = (quad *)pairs[first];
    quad left[GROUP], counts[GROUP] = {0};

    memcpy(left, whole, sizeof left);
    for (const quad *at = (quad *)words; at < (quad *)(words + length); at++) {
        quad items = *at & ids, ended = (quad)vec_cmpgt(vec_splat(*at, 0), ids), any[GROUP];

#pragma GCC unroll 32
        for (int step = 0; step < 4 * GROUP; step++) {
            quad *own = &left[step % GROUP];

            *own = vec_andc(*own, (quad)vec_cmpeq(*own, items));
            *own = vec_sld(*own, *own, 4);
        }
#pragma GCC unroll 8
        for (int row = 0; row < GROUP; row++) {
            any[row] = left[row] | vec_sld(left[row], left[row], 8);
            any[row] |= vec_sld(any[row], any[row], 4);
            counts[row] -= (quad)vec_cmpeq(any[row], zero) & ended;
            left[row] = vec_sel(left[row], whole[row], ended);
        }
    }
    for (int row = 0; row < GROUP; row++)
        supports[first + row] = counts[row][0];
}
#else
#define LANES 1

static void count(int first, int length)
{
    uint32_t found[GROUP] = {0}, counts[GROUP] = {0};

    for (const uint32_t *at = words; at < words + length; at++) {
        uint32_t item = *at & ~LAST, last = *at >> 31;

#pragma GCC unroll 8
        for (int row = 0; row < GROUP; row++) {
            found[row] += (item == pairs[first + row][0]) + (item == pairs[first + row][1]);
            counts[row] += last & found[row] >> 1;
            found[row] &= last - 1;
        }
    }
    memcpy(supports + first, counts, sizeof counts);
}
#endif

int main(int argc, char **argv)
{
    static uint32_t seen[MOST_ITEMS + 1];
    uint32_t least = atoi(argv[1]);
    int length = 0, total = 0, frequent = 0;
    char line[4096];

    while (fgets(line, sizeof line, stdin)) {
        for (char *item = strtok(line, " \n"); item; item = strtok(NULL, " \n"))
            seen[words[length++] = atoi(item) + 1]++;
        length = (length + LANES - 1) / LANES * LANES;
        words[length - LANES] |= LAST;
    }
    for (int a = 1; a <= MOST_ITEMS; a++)
        for (int b = a + 1; b <= MOST_ITEMS; b++)
            if (seen[a] >= least && seen[b] >= least)
                pairs[total][0] = a, pairs[total++][1] = b;
    long long began = now();
    for (int first = 0; first < total; first += GROUP)
        count(first, length);
    for (int pair = 0; pair < total; pair++)
        frequent += supports[pair] >= least;
    return report(began, frequent);
}
