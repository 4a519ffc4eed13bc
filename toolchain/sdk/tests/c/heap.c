/* The heap under random use, and sorting. */
#include <assert.h>
#include <errno.h>
#include <libmisc.h>
#include <string.h>
#include <unistd.h>

#define BLOCKS 40

static int is_all(const unsigned char *bytes, size_t size, int byte)
{
    return size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void churn(void)
{
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    void *start = sbrk(0);

    for (int step = 0; step < 3000; step++) {
        int i = rand() % BLOCKS, kind = rand() % 5, log2 = kind == 3 ? rand() % 10 : 4;
        size_t size = 1 + rand() % (rand() % 2 ? 40 : 2000);

        assert(is_all(blocks[i], sizes[i], i));
        if (kind < 2) {
            blocks[i] = kind ? realloc(blocks[i], size) : realloc_align(blocks[i], size, log2 = 7);
            assert(is_all(blocks[i], size < sizes[i] ? size : sizes[i], i));
        } else {
            free(blocks[i]);
            blocks[i] = kind == 2   ? malloc(size)
                        : kind == 3 ? malloc_align(size, log2)
                                    : calloc(size, 1);
            assert(kind != 4 || is_all(blocks[i], size, 0));
        }
        assert(blocks[i] && ((volatile uintptr_t){(uintptr_t)blocks[i]} & ((1 << log2) - 1)) == 0);
        memset(blocks[i], i, sizes[i] = size);
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    assert(sbrk(0) == start);
}

/* The ABI keeps this in the second word of the stack pointer. */
static __attribute__((noinline)) int available_stack(void)
{
    vec_int4 pointer;

    __asm__ volatile("ori %0,$1,0" : "=r"(pointer) : : "memory");
    return pointer[1];
}

static void exhaustion(void)
{
    int before = available_stack();
    void *large = malloc(200000), *aligned;

    assert(large && before - available_stack() == 200016);
    assert(!malloc(100000) && errno == ENOMEM && !realloc(large, 300000));
    assert(!malloc(-1) && !calloc(0x10001, 0x10000) && !malloc_align(0, 7));
    free(large);
    assert(available_stack() == before);
    assert(posix_memalign(&aligned, 48, 1) == EINVAL && posix_memalign(&aligned, 128, 1) == 0);
}

#define ITEMS 500

static int by_value(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

/* McIlroy's adversary settles the values only as they are compared, so as to spoil every pivot. */
static int settled[ITEMS], settled_count, candidate, comparisons;

static int adversary(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;

    comparisons++;
    if (settled[a] == ITEMS && settled[b] == ITEMS)
        settled[a == candidate ? a : b] = settled_count++;
    candidate = settled[a] == ITEMS ? a : settled[b] == ITEMS ? b : candidate;
    return settled[a] - settled[b];
}

static void sorting(void)
{
    static short items[60 * 8] __attribute__((aligned(16)));
    static int order[ITEMS];

    for (int round = 0; round < 90; round++) {
        int count = rand() % 60, width = 1 << round % 4, range = 1 + rand() % 50, tally[50] = {0};

        for (int i = 0; i < count; i++)
            tally[items[i * width] = items[i * width + width - 1] = rand() % range]++;
        qsort(items, count, 2 * width, by_value);
        for (short value = 0, i = 0; value < range; value++) {
            assert(!bsearch(&value, items, count, 2 * width, by_value) == !tally[value]);
            for (; tally[value]--; i++)
                assert(items[i * width] == value && items[i * width + width - 1] == value);
        }
    }
    for (int i = 0; i < ITEMS; i++)
        order[i] = i, settled[i] = ITEMS;
    qsort(order, ITEMS, sizeof *order, adversary);
    for (int i = 1; i < ITEMS; i++)
        assert(settled[order[i - 1]] <= settled[order[i]]);
    assert(comparisons < 4 * ITEMS * 9);
}

int main(void)
{
    churn();
    exhaustion();
    sorting();
    return 0;
}
