/* Apriori's join and prune. */
#include <string.h>
#include "apriori.h"

#define MAX_CANDIDATES 10000000

level_t new_level(uint32_t length, size_t capacity)
{
    level_t level = {.length = length, .row_words = 4 * row_vectors(length)};
    level.rows = allocate(capacity, 4 * level.row_words);
    level.supports = allocate(capacity, 4);
    return level;
}

static const uint32_t *row(const level_t *level, uint32_t index)
{
    return level->rows + index * level->row_words;
}

static int compare(const uint32_t *a, const uint32_t *b, uint32_t length)
{
    for (uint32_t i = 0; i < length; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int contains(const level_t *level, const uint32_t *items)
{
    uint32_t low = 0, high = level->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int order = compare(row(level, middle), items, level->length);
        if (order == 0)
            return 1;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* The end of the rows from `first` on that agree in all but their last item. */
static uint32_t family_end(const level_t *level, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < level->count && !compare(row(level, first), row(level, end), level->length - 1))
        end++;
    return end;
}

/* Dropping either of the last two items gives one of the parents. */
static int all_subsets_are_in(const level_t *level, const uint32_t *items)
{
    uint32_t subset[MAX_LENGTH];
    for (uint32_t dropped = 0; dropped + 1 < level->length; dropped++) {
        for (uint32_t i = 0; i < level->length; i++)
            subset[i] = items[i + (i >= dropped)];
        if (!contains(level, subset))
            return 0;
    }
    return 1;
}

level_t next_candidates(const level_t *frequent)
{
    uint32_t length = frequent->length, first, end;
    uint64_t joins = 0;
    for (first = 0; first < frequent->count; first = end) {
        end = family_end(frequent, first);
        joins += (uint64_t)(end - first) * (end - first - 1) / 2;
    }
    if (joins > MAX_CANDIDATES || (joins > 0 && length == MAX_LENGTH))
        fail("the support", "gives too many candidates; raise it");

    level_t next = new_level(length + 1, joins);
    for (first = 0; first < frequent->count; first = end) {
        end = family_end(frequent, first);
        for (uint32_t left = first; left < end; left++) {
            for (uint32_t right = left + 1; right < end; right++) {
                uint32_t *items = next.rows + next.count * next.row_words;
                memcpy(items, row(frequent, left), 4 * length);
                items[length] = row(frequent, right)[length - 1];
                next.count += all_subsets_are_in(frequent, items);
            }
        }
    }
    return next;
}
