/* Functions whose results the C standard leaves open. These give what a Cell's Linux gave, so that
   old programs print what they did. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* An additive generator: each number is the sum of those 31 and 3 places before it. */
#define LONG_LAG 31
#define SHORT_LAG 3
#define WARM_UP (10 * LONG_LAG)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t history[LONG_LAG];
static int newest = -1;

static long next(void)
{
    int earlier = newest - (SHORT_LAG - 1) + (newest < SHORT_LAG - 1 ? LONG_LAG : 0);

    newest = newest == LONG_LAG - 1 ? 0 : newest + 1;
    return (history[newest] += history[earlier]) >> 1;
}

/* The history starts as Park and Miller's numbers, by Schrage's division. */
static void start(unsigned int seed)
{
    int32_t number = seed ? seed : 1;

    for (int i = 0; i < LONG_LAG; i++) {
        history[i] = number;
        number = 16807 * (number % 127773) - 2836 * (number / 127773);
        number += number < 0 ? INT32_MAX : 0;
    }
    newest = SHORT_LAG - 1;
    for (int i = 0; i < WARM_UP; i++)
        next();
}

void srandom(unsigned int seed)
{
    pthread_mutex_lock(&lock);
    start(seed);
    pthread_mutex_unlock(&lock);
}

long random(void)
{
    long number;

    pthread_mutex_lock(&lock);
    if (newest < 0)
        start(1);
    number = next();
    pthread_mutex_unlock(&lock);
    return number;
}

void srand(unsigned int seed) { srandom(seed); }
int rand(void) { return random(); }

/* 11, 10 and 10 bits of a congruential generator. */
int rand_r(unsigned int *seed)
{
    int number = 0;

    for (int part = 0; part < 3; part++) {
        *seed = *seed * 1103515245 + 12345;
        number = number << 10 ^ (*seed >> 16 & (part ? 0x3ff : 0x7ff));
    }
    return number;
}

/* A merge sort, so that equal elements keep their order. */

typedef int comparison(const void *, const void *);

static void merge_sort(char *first, size_t count, size_t size, comparison *compare, char *spare)
{
    char *middle = first + count / 2 * size, *end = first + count * size;
    char *left = first, *right = middle, *to = spare;

    if (count < 2)
        return;
    merge_sort(first, count / 2, size, compare, spare);
    merge_sort(middle, count - count / 2, size, compare, spare);
    for (; left < middle && right < end; to += size) {
        char **from = compare(left, right) <= 0 ? &left : &right;

        if (size == sizeof(uint32_t))
            memcpy(to, *from, sizeof(uint32_t));
        else
            memcpy(to, *from, size);
        *from += size;
    }
    memcpy(to, left, middle - left);
    memcpy(first, spare, right - first);
}

static int compare_with(const void *a, const void *b, void *compare)
{
    return ((comparison *)compare)(a, b);
}

void qsort(void *first, size_t count, size_t size, comparison *compare)
{
    char *spare = malloc(count * size);

    if (spare)
        merge_sort(first, count, size, compare, spare);
    else
        qsort_r(first, count, size, compare_with, compare);
    free(spare);
}
