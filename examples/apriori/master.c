/* DDCapriori, after K. S. Pan and M. L. Zymbler, "A parallel algorithm for market basket analysis on
   the Cell processor", 2010. The master builds each level's candidates, and the workers count them.

       cellsim make
       cellsim exec ./apriori -- baskets.dat 1% 8

   It prints each frequent itemset with its support, and on standard error how long the mining took. */
#include <errno.h>
#include <libspe2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include "apriori.h"

#define MAX_WORKERS 16

extern spe_program_handle_t worker;

static spe_context_ptr_t contexts[MAX_WORKERS];
static pthread_t threads[MAX_WORKERS];
static task_t tasks[MAX_WORKERS];
static int workers;

void fail(const char *what, const char *why)
{
    fprintf(stderr, "apriori: %s: %s\n", what, why);
    exit(1);
}

void *allocate(size_t count, size_t bytes)
{
    char *block = count < SIZE_MAX / 2 / bytes ? calloc(count * bytes + 256, 1) : NULL;
    if (!block)
        fail("memory", "is used up");
    return block + (-(uintptr_t)block & 127);
}

static uint32_t address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

static void *run_worker(void *context)
{
    unsigned int entry = SPE_DEFAULT_ENTRY;
    if (spe_context_run(context, &entry, 0, NULL, NULL, NULL) < 0)
        fail("spe_context_run", strerror(errno));
    return NULL;
}

static void wait_for(int busy)
{
    for (int i = 0; i < busy; i++) {
        unsigned int answer;
        while (spe_out_mbox_status(contexts[i]) == 0)
            ;
        spe_out_mbox_read(contexts[i], &answer, 1);
    }
}

static void start_workers(void)
{
    for (int i = 0; i < workers; i++) {
        contexts[i] = spe_context_create(0, NULL);
        if (!contexts[i] || spe_program_load(contexts[i], &worker) ||
            (errno = pthread_create(&threads[i], NULL, run_worker, contexts[i])))
            fail("a worker", strerror(errno));
    }
    wait_for(workers);
}

static void dismiss_workers(void)
{
    unsigned int none = 0;
    for (int i = 0; i < workers; i++)
        spe_in_mbox_write(contexts[i], &none, 1, SPE_MBOX_ALL_BLOCKING);
    for (int i = 0; i < workers; i++) {
        pthread_join(threads[i], NULL);
        spe_context_destroy(contexts[i]);
    }
}

static void assign(int i, task_t task)
{
    unsigned int mail[2] = {address_of(&tasks[i]), sizeof task};
    tasks[i] = task;
    __sync_synchronize();
    spe_in_mbox_write(contexts[i], mail, 2, SPE_MBOX_ALL_BLOCKING);
}

/* Where the share of worker `i` starts. */
static uint32_t share(uint32_t total, int i, int parts)
{
    return (uint64_t)total * i / parts;
}

/* The baskets are divided. An item is in a basket once, so a cut may fall inside one. */
static level_t frequent_items(const baskets_t *baskets, uint32_t min_support)
{
    uint32_t items = baskets->largest_id, vectors = baskets->word_count / 4;
    count_t *counts = allocate(workers * items, sizeof *counts);
    for (int i = 0; i < workers; i++) {
        uint32_t first = share(vectors, i, workers) & ~7u;
        uint32_t end = i + 1 < workers ? share(vectors, i + 1, workers) & ~7u : vectors;
        assign(i, (task_t){.baskets = address_of(baskets->words + 4 * first),
                           .basket_bytes = 16 * (end - first),
                           .count = items,
                           .counts = address_of(counts + i * items)});
    }
    wait_for(workers);

    level_t level = new_level(1, items);
    for (uint32_t item = 0; item < items; item++) {
        uint32_t support = 0;
        for (int i = 0; i < workers; i++)
            support += counts[i * items + item].value;
        if (support >= min_support) {
            level.rows[level.count * level.row_words] = item + 1;
            level.supports[level.count++] = support;
        }
    }
    return level;
}

/* The candidates are divided, and every worker reads all the baskets. */
static void keep_frequent(level_t *level, const baskets_t *baskets, uint32_t min_support)
{
    uint32_t total = level->count, words = level->row_words;
    int busy = total < (uint32_t)workers ? (int)total : workers;
    count_t *counts = allocate(total, sizeof *counts);
    for (int i = 0; i < busy; i++) {
        uint32_t first = share(total, i, busy);
        assign(i, (task_t){.baskets = address_of(baskets->words),
                           .basket_bytes = 4 * baskets->word_count,
                           .candidates = address_of(level->rows + first * words),
                           .count = share(total, i + 1, busy) - first,
                           .length = level->length,
                           .counts = address_of(counts + first)});
    }
    wait_for(busy);

    level->count = 0;
    for (uint32_t i = 0; i < total; i++) {
        if (counts[i].value >= min_support) {
            memmove(level->rows + level->count * words, level->rows + i * words, 4 * words);
            level->supports[level->count++] = counts[i].value;
        }
    }
}

/* A number of baskets, or a percentage of them, which is rounded up. */
static uint32_t parse_support(const char *text, size_t baskets)
{
    char *unit;
    double amount = strtod(text, &unit);
    int is_share = strcmp(unit, "%") == 0;
    if (!(amount > 0 && amount < 4e9) || (is_share ? amount > 100 : *unit || amount < 1))
        fail(text, "is no support; write a number of baskets, or a percentage such as 1%");
    uint32_t support = (is_share ? amount * baskets / 100 : amount) + 0.999999;
    return support ? support : 1;
}

static void print_level(const level_t *level)
{
    for (uint32_t i = 0; i < level->count; i++) {
        for (uint32_t k = 0; k < level->length; k++)
            printf("%u ", level->rows[i * level->row_words + k] - 1);
        printf("(%u)\n", level->supports[i]);
    }
}

static long long microseconds(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * 1000000LL + now.tv_usec;
}

int main(int argc, char **argv)
{
    int usable = spe_cpu_info_get(SPE_COUNT_USABLE_SPES, -1);
    if (argc != 3 && argc != 4)
        fail("usage", "apriori FILE SUPPORT [SPES]");
    usable = usable < MAX_WORKERS ? usable : MAX_WORKERS;
    workers = argc == 4 ? atoi(argv[3]) : usable;
    if (workers < 1 || workers > usable)
        fail("SPES", "must be from 1 to the number that the machine has");
    baskets_t baskets = read_baskets(argv[1]);
    uint32_t min_support = parse_support(argv[2], baskets.count);
    start_workers();

    long long began = microseconds();
    level_t levels[MAX_LENGTH + 1] = {frequent_items(&baskets, min_support)};
    int longest = 0;
    for (; levels[longest].count > 0; longest++) {
        levels[longest + 1] = next_candidates(&levels[longest]);
        keep_frequent(&levels[longest + 1], &baskets, min_support);
    }
    long long took = microseconds() - began;
    dismiss_workers();

    unsigned long itemsets = 0;
    for (int k = 0; k < longest; k++) {
        print_level(&levels[k]);
        itemsets += levels[k].count;
    }
    fprintf(stderr, "%lu itemsets in %zu baskets; mining on %d SPEs took %lld microseconds\n",
            itemsets, baskets.count, workers, took);
    return 0;
}
