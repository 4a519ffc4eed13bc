/* Sorting, searching, random numbers and integer arithmetic. */
#include <inttypes.h>
#include <spu_intrinsics.h>
#include <stdlib.h>

typedef int (*comparison)(const void *, const void *);

#define SWAP_AS(Unit)                                                                              \
    _Pragma("nounroll") for (size_t at = 0; at < size; at += sizeof(Unit))                         \
    {                                                                                              \
        typedef Unit __attribute__((may_alias)) any;                                               \
        Unit held = *(any *)(a + at);                                                              \
                                                                                                   \
        *(any *)(a + at) = *(any *)(b + at);                                                       \
        *(any *)(b + at) = held;                                                                   \
    }

__attribute__((noinline)) static void swap(char *a, char *b, size_t size)
{
    uintptr_t alignment = (uintptr_t)a | (uintptr_t)b | size;

    if (alignment % 16 == 0)
        SWAP_AS(qword)
    else if (alignment % 4 == 0)
        SWAP_AS(uint32_t)
    else
        SWAP_AS(char)
}

static void heap_sort(char *items, size_t count, size_t size, comparison compare)
{
    for (size_t unbuilt = count / 2; count > 1;) {
        size_t parent, child;

        if (unbuilt)
            unbuilt--;
        else
            swap(items, items + --count * size, size);
        for (parent = unbuilt; (child = 2 * parent + 1) < count; parent = child) {
            char *larger = items + child * size;

            if (child + 1 < count && compare(larger, larger + size) < 0)
                child++, larger += size;
            if (compare(items + parent * size, larger) >= 0)
                break;
            swap(items + parent * size, larger, size);
        }
    }
}

/* Quicksort, which turns to heapsort after `splits` levels so that no input is quadratic. */
static void sort(char *items, size_t count, size_t size, comparison compare, int splits)
{
    for (; count > 6; splits--) {
        char *middle = items + count / 2 * size, *low = items, *high = items + (count - 1) * size;
        size_t below = 0;

        if (splits == 0) {
            heap_sort(items, count, size, compare);
            return;
        }
        /* The median of three goes first, as the pivot. */
        if (compare(middle, high) > 0)
            swap(middle, high, size);
        if (compare(items, high) > 0)
            swap(items, high, size);
        else if (compare(middle, items) > 0)
            swap(middle, items, size);
        for (;;) {
            while (low < high && compare(low + size, items) < 0)
                low += size, below++;
            while (low < high && compare(high, items) > 0)
                high -= size;
            if (low == high)
                break;
            low += size, below++;
            if (low == high)
                break;
            swap(low, high, size);
            high -= size;
        }
        swap(items, low, size);
        sort(items, below, size, compare, splits - 1);
        items = low + size;
        count -= below + 1;
    }
    for (char *next = items + size; next < items + count * size; next += size)
        for (char *at = next; at > items && compare(at - size, at) > 0; at -= size)
            swap(at - size, at, size);
}

void qsort(void *items, size_t count, size_t size, comparison compare)
{
    sort(items, count, size, compare, 2 * (32 - __builtin_clz(count | 1)));
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison compare)
{
    while (count) {
        char *middle = (char *)items + count / 2 * size;
        int order = compare(key, middle);

        if (order == 0)
            return middle;
        if (order > 0)
            items = middle + size, count--;
        count /= 2;
    }
    return NULL;
}

/* Knuth's 64-bit multiplier, with the bits that newlib returns, so old programs draw the same
   numbers. */
static uint64_t rand_state = 1;

void srand(unsigned int seed) { rand_state = seed; }

int rand(void)
{
    rand_state = rand_state * 6364136223846793005ull + 1;
    return rand_state >> 32 & RAND_MAX;
}

int rand_r(unsigned int *state)
{
    uint32_t mixed = *state += 0x9e3779b9;

    mixed = (mixed ^ mixed >> 16) * 0x85ebca6b;
    mixed = (mixed ^ mixed >> 13) * 0xc2b2ae35;
    return (mixed ^ mixed >> 16) & RAND_MAX;
}

void srandom(unsigned int seed) { srand(seed); }
long random(void) { return rand(); }

/* POSIX fixes this generator. */
static uint64_t rand48_state = 0x1234abcd330e;

static uint64_t next48(void)
{
    return rand48_state = (rand48_state * 0x5deece66d + 11) & 0xffffffffffff;
}

void srand48(long seed) { rand48_state = (uint64_t)(uint32_t)seed << 16 | 0x330e; }
double drand48(void) { return next48() * 0x1p-48; }
long lrand48(void) { return next48() >> 17; }
long mrand48(void) { return (int32_t)(next48() >> 16); }

#define ARITHMETIC(Integer, absolute, divide)                                                      \
    Integer absolute(Integer n) { return n < 0 ? -n : n; }                                         \
    divide##_t divide(Integer n, Integer d) { return (divide##_t){n / d, n % d}; }
ARITHMETIC(int, abs, div)
ARITHMETIC(long, labs, ldiv)
ARITHMETIC(long long, llabs, lldiv)
ARITHMETIC(intmax_t, imaxabs, imaxdiv)
