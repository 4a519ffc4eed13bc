/* The heap, in place of Zig's. Every block is aligned to a quadword, as AltiVec and DMA need.
   Small blocks come from lists, one for each size; a large one is mapped, and unmapped when freed. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define QUADWORD 16
#define PAGE 4096
#define LARGE (128 << 10)
/* Under Linux, a program that runs a little past a large block finds memory there. */
#define SLACK (128 << 10)
#define ARENA (1 << 20)
/* Sizes go up by a quadword to here, and then by quarters of a power of two, up to LARGE. */
#define FINE_BITS 10
#define FINE_LISTS ((1 << FINE_BITS) / QUADWORD)
#define LISTS (FINE_LISTS + 4 * (17 - FINE_BITS) + 1)
#define LARGEST (UINT32_MAX - 2 * PAGE - SLACK)
#define IN_USE 0x75736564
#define FREED 0x66726565

/* It stands just before a block. */
struct header {
    /* Of the whole piece that holds the block, and where in it the block starts. */
    uint32_t bytes, offset;
    uint32_t state, next_free;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Every address fits in a word. */
static uint32_t lists[LISTS];
static char *arena;
static size_t arena_left;

static struct header *header_of(void *block) { return (struct header *)block - 1; }

/* Rounds a size up to that of its list. */
static uint32_t *list_for(uint32_t *bytes)
{
    int bits = 31 - __builtin_clz(*bytes - 1), step = bits < FINE_BITS ? 4 : bits - 2;
    uint32_t steps = ((*bytes - 1) >> step) + 1;

    *bytes = steps << step;
    return &lists[bits < FINE_BITS ? steps : FINE_LISTS + 4 * (bits - FINE_BITS) + steps - 4];
}

static char *map(size_t bytes)
{
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

static char *small_piece(uint32_t *bytes)
{
    uint32_t *list = list_for(bytes);
    char *piece = NULL, *fresh;

    pthread_mutex_lock(&lock);
    if (*list) {
        piece = (char *)(uintptr_t)*list;
        *list = ((struct header *)piece)->next_free;
    } else {
        if (arena_left < *bytes && (fresh = map(ARENA)))
            arena = fresh, arena_left = ARENA;
        if (arena_left >= *bytes)
            piece = arena, arena += *bytes, arena_left -= *bytes;
    }
    pthread_mutex_unlock(&lock);
    return piece;
}

void *memalign(size_t wanted, size_t size)
{
    size_t alignment = QUADWORD;
    uint32_t bytes;
    char *piece, *block;

    while (alignment < wanted && alignment < LARGEST / 4)
        alignment *= 2;
    if (size > LARGEST - alignment || alignment < wanted) {
        errno = ENOMEM;
        return NULL;
    }
    bytes = (size ? size : 1) + alignment;
    piece = bytes > LARGE ? map((bytes = (bytes + PAGE - 1) & -PAGE) + SLACK) : small_piece(&bytes);
    if (!piece)
        return NULL;
    block = (char *)(((uintptr_t)piece + alignment) & -alignment);
    *header_of(block) = (struct header){bytes, block - piece, IN_USE, 0};
    return block;
}

static struct header *checked(void *block, const char *caller)
{
    if ((uintptr_t)block % QUADWORD == 0 && header_of(block)->state == IN_USE)
        return header_of(block);
    fprintf(stderr, "%s: %p %s\n", caller, block,
            header_of(block)->state == FREED
                ? "was freed already"
                : "is not from malloc, or the block before it was overrun");
    abort();
}

void free(void *block)
{
    struct header *header, *piece;
    uint32_t *list;

    if (!block)
        return;
    header = checked(block, "free");
    header->state = FREED;
    piece = (struct header *)((char *)block - header->offset);
    if (header->bytes > LARGE) {
        munmap(piece, header->bytes + SLACK);
        return;
    }
    list = list_for(&header->bytes);
    pthread_mutex_lock(&lock);
    piece->next_free = *list;
    *list = (uintptr_t)piece;
    pthread_mutex_unlock(&lock);
}

size_t malloc_usable_size(void *block)
{
    return block ? header_of(block)->bytes - header_of(block)->offset : 0;
}

void *malloc(size_t size) { return memalign(QUADWORD, size); }
void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }
void *valloc(size_t size) { return memalign(PAGE, size); }

int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *block;

    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    if (!(block = memalign(alignment, size)))
        return ENOMEM;
    *result = block;
    return 0;
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;

    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *calloc(size_t count, size_t size)
{
    void *block = malloc(product(count, size));

    return block && header_of(block)->bytes <= LARGE ? memset(block, 0, count * size) : block;
}

void *realloc(void *old, size_t size)
{
    size_t room = old && checked(old, "realloc") ? malloc_usable_size(old) : 0;
    void *block = NULL;

    if (old && size && size <= room && size >= room / 2)
        return old;
    /* Room to spare keeps a block that grows by little from being copied each time. */
    if (old && size > room && size < room + room / 4)
        block = malloc(room + room / 4);
    if (!block && (size || !old) && !(block = malloc(size)))
        return NULL;
    if (old && block)
        memcpy(block, old, size < room ? size : room);
    free(old);
    return block;
}

void *reallocarray(void *old, size_t count, size_t size)
{
    return realloc(old, product(count, size));
}
