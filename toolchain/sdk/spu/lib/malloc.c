/* The heap, between the end of the program and the stack. Free blocks form a list in order of
   address, and the first that fits is taken. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The heap stays this far from the stack pointer of the moment. */
#define STACK_MARGIN 4096
/* More than any local store, and small enough that no sum of sizes overflows. */
#define TOO_LARGE (1u << 28)

extern char _end[];
void __spu_shrink_stack(int bytes);

/* The quadword before each block. */
typedef struct block {
    size_t size; /* with this header */
    struct block *next_free;
    uintptr_t seal; /* ~address while the block is in use */
} __attribute__((aligned(16))) block;

static block *free_blocks;
/* The simulator reads this, to tell when the stack grows into the heap. */
uintptr_t __spu_heap_end;

void *sbrk(ptrdiff_t change)
{
    char here;
    uintptr_t start = ((uintptr_t)_end + 15) & ~15u;
    uintptr_t top = __spu_heap_end ? __spu_heap_end : start;
    ptrdiff_t room = (uintptr_t)&here - STACK_MARGIN - top;

    if (change > 0 ? change > room : -(size_t)change > top - start) {
        errno = ENOMEM;
        return (void *)-1;
    }
    __spu_heap_end = top + change;
    __spu_shrink_stack(change);
    return (void *)top;
}

static block *after(block *b) { return (block *)((char *)b + b->size); }
static size_t with_header(size_t size) { return ((size ? size : 1) + 31) & ~15u; }

static void *sealed(block *b)
{
    b->seal = ~(uintptr_t)b;
    return b + 1;
}

static block *header_of(void *memory)
{
    block *b = (block *)memory - 1;

    if ((uintptr_t)memory & 15 || b->seal != ~(uintptr_t)b) {
        fputs("free or realloc: the pointer is not from malloc, was already freed, or follows a "
              "block that was overrun\n",
              stderr);
        abort();
    }
    return b;
}

/* Joins a block to its free neighbours, and gives it back to the stack if it is the last. */
static void release(block *b)
{
    block **link = &free_blocks;

    b->seal = 0;
    while (*link && after(*link) < b)
        link = &(*link)->next_free;
    if (*link && after(*link) == b) {
        (*link)->size += b->size;
        b = *link;
    } else {
        b->next_free = *link;
        *link = b;
    }
    if (after(b) == b->next_free) {
        b->size += b->next_free->size;
        b->next_free = b->next_free->next_free;
    }
    if (after(b) == sbrk(0)) {
        *link = NULL;
        sbrk(-b->size);
    }
}

/* Cuts a block after `size` bytes, and returns the second part. */
static block *split(block *b, size_t size)
{
    block *rest = (block *)((char *)b + size);

    rest->size = b->size - size;
    b->size = size;
    return rest;
}

/* Takes the first `size` bytes of a free block off the list. */
static block *take(block **link, size_t size)
{
    block *b = *link;

    *link = b->next_free;
    if (b->size > size) {
        *link = split(b, size);
        (*link)->next_free = b->next_free;
    }
    return b;
}

static void trim(block *b, size_t size)
{
    if (b->size > size)
        release(split(b, size));
}

static void *no_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

void *malloc(size_t size)
{
    size_t padding;
    char *fresh;
    block *b;

    if (size >= TOO_LARGE)
        return no_memory();
    size = with_header(size);
    for (block **link = &free_blocks; *link; link = &(*link)->next_free)
        if ((*link)->size >= size)
            return sealed(take(link, size));
    /* The program may have called sbrk itself, with any size. */
    padding = -(uintptr_t)sbrk(0) & 15;
    fresh = sbrk(padding + size);
    if (fresh == (char *)-1)
        return NULL;
    b = (block *)(fresh + padding);
    b->size = size;
    return sealed(b);
}

void free(void *memory)
{
    if (memory)
        release(header_of(memory));
}

void *calloc(size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    void *memory = bytes < TOO_LARGE ? malloc(bytes) : no_memory();

    return memory ? memset(memory, 0, bytes) : NULL;
}

static void grow_in_place(block *b, size_t more)
{
    block **link = &free_blocks;

    while (*link && *link < b)
        link = &(*link)->next_free;
    if (*link == after(b) && (*link)->size >= more)
        b->size += take(link, more)->size;
    else if (after(b) == sbrk(0) && sbrk(more) != (void *)-1)
        b->size += more;
}

void *realloc(void *memory, size_t size)
{
    block *b;
    void *moved;

    if (!memory)
        return malloc(size);
    b = header_of(memory);
    if (size >= TOO_LARGE)
        return no_memory();
    if (b->size < with_header(size))
        grow_in_place(b, with_header(size) - b->size);
    if (b->size >= with_header(size)) {
        trim(b, with_header(size));
        return memory;
    }
    moved = malloc(size);
    if (moved) {
        memcpy(moved, memory, b->size - sizeof *b);
        release(b);
    }
    return moved;
}

size_t malloc_usable_size(void *memory)
{
    return memory ? header_of(memory)->size - sizeof(block) : 0;
}

void *memalign(size_t alignment, size_t size)
{
    block *b;
    size_t gap;

    if (alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= 16)
        return malloc(size);
    if (alignment >= TOO_LARGE || size >= TOO_LARGE)
        return no_memory();
    b = malloc(with_header(size) - 32 + alignment);
    if (!b)
        return NULL;
    gap = -(uintptr_t)b & (alignment - 1);
    b--;
    if (gap) {
        block *before = b;

        b = split(before, gap);
        release(before);
    }
    trim(b, with_header(size));
    return sealed(b);
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *memory;

    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    memory = memalign(alignment, size);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}
