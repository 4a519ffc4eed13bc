/* The parts of the master. */
#ifndef APRIORI_H
#define APRIORI_H

#include <stddef.h>
#include "task.h"

typedef struct {
    uint32_t *words;
    size_t word_count, count;
    uint32_t largest_id;
} baskets_t;

/* Itemsets of one length, in lexicographic order. */
typedef struct {
    uint32_t *rows, *supports;
    uint32_t count, length, row_words;
} level_t;

void fail(const char *what, const char *why);
/* Zeros, on a boundary that suits DMA. They are kept until the program ends. */
void *allocate(size_t count, size_t bytes);

baskets_t read_baskets(const char *path);

level_t new_level(uint32_t length, size_t capacity);
level_t next_candidates(const level_t *frequent);

#endif
