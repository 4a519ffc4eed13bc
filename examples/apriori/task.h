/* What the master and the workers share. */
#ifndef TASK_H
#define TASK_H

#include <stdint.h>

/* An item's id is its number plus 1, and 0 is padding. A basket fills whole vectors, and the first
   word of its last one has this bit. */
#define LAST_VECTOR 0x80000000u

/* A candidate is a row of 1, 2, 4 or 8 vectors. */
#define MAX_LENGTH 32

static inline uint32_t row_vectors(uint32_t length)
{
    return length <= 4 ? 1 : length <= 8 ? 2 : length <= 16 ? 4 : 8;
}

/* A count has a quadword of its own, so that the SPU needs no shuffle to change it. */
typedef struct {
    uint32_t value, unused[3];
} count_t;

/* A worker is mailed a task's address and size, and answers when it is done. Address 0 ends it.
   Addresses are plain numbers, so that both sides lay this out alike. */
typedef struct {
    uint32_t baskets, basket_bytes;
    uint32_t candidates; /* 0 to count the items with ids from 1 to `count` */
    uint32_t count, length;
    uint32_t counts;
} __attribute__((aligned(128))) task_t;

#endif
