/* The k-d tree of cells in a plane, by quickselect. Usage: array-partition CHUNK_SIZE <cells */
#include "common.h"

struct entry {
    uint64_t key;
    const uint64_t *cell;
};

static uint64_t cells[1 << 16][2];
static struct entry entries[1 << 16];
static uint32_t seed;

/* Moves the entries below a bound to the front, and gives their end. */
static struct entry *partition(struct entry *front, struct entry *end, uint64_t bound)
{
    for (struct entry *at = front; at < end; at++) {
        struct entry own = *at;

        *at = *front;
        *front = own;
        front += own.key < bound;
    }
    return front;
}

/* Divides entries between two distinct keys, as near their middle as possible. */
static struct entry *halve(struct entry *first, struct entry *last, int axis)
{
    struct entry *start = first, *end = last, *middle = first + (last - first) / 2;

    for (struct entry *at = first; at < last; at++)
        at->key = at->cell[axis];
    for (;;) {
        seed = seed * 25173 + 13849;
        uint64_t pivot = start[(seed & 0xffff) * (end - start) >> 16].key;
        struct entry *lesser = partition(start, end, pivot);

        if (middle < lesser)
            end = lesser;
        else if (middle < (start = partition(lesser, end, pivot + 1)))
            return lesser - first >= last - start ? lesser : start;
    }
}

static int leaves(struct entry *first, struct entry *last, int axis, int most)
{
    for (int tried = 0; tried < 2 && last - first > most; tried++) {
        struct entry *middle = halve(first, last, axis ^ tried);

        if (middle != first)
            return leaves(first, middle, !axis, most) + leaves(middle, last, !axis, most);
    }
    return 1;
}

int main(int argc, char **argv)
{
    char line[256];
    int count = 0;

    while (fgets(line, sizeof line, stdin))
        count += sscanf(line, "%llu %llu", &cells[count][0], &cells[count][1]) == 2;
    long long began = now();
    for (int cell = 0; cell < count; cell++)
        entries[cell].cell = cells[cell];
    return report(began, leaves(entries, entries + count, 0, atoi(argv[1])));
}
