/* The PPE's side: it divides an array among the SPEs, which replace each number by the length of its
   Collatz chain. The one argument is the number of SPEs. */
#include <libspe2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "job.h"

#define MAX_SPES 16
#define BLOCKS 48

/* spu/worker.c, which the Makefile embeds under this name. */
extern spe_program_handle_t worker;

static uint32_t numbers[BLOCKS * BLOCK] __attribute__((aligned(128)));
static job_t jobs[MAX_SPES];

/* spe_context_run returns when the SPE's program ends, so each SPE needs a thread. */
static void *run_spe(void *job)
{
    unsigned int entry = SPE_DEFAULT_ENTRY;
    spe_context_ptr_t context = spe_context_create(0, NULL);
    if (!context || spe_program_load(context, &worker) ||
        spe_context_run(context, &entry, 0, job, NULL, NULL) < 0) {
        perror("the SPE did not run");
        exit(1);
    }
    spe_context_destroy(context);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_SPES];
    int spes = argc > 1 ? atoi(argv[1]) : 4, best = 0;
    if (spes < 1 || spes > MAX_SPES) {
        fprintf(stderr, "give a number of SPEs from 1 to %d\n", MAX_SPES);
        return 1;
    }
    for (int i = 0; i < BLOCKS * BLOCK; i++)
        numbers[i] = i + 1;

    for (int spe = 0; spe < spes; spe++) {
        int first = BLOCKS * spe / spes, end = BLOCKS * (spe + 1) / spes;
        jobs[spe].address = (uintptr_t)&numbers[first * BLOCK];
        jobs[spe].blocks = end - first;
        pthread_create(&threads[spe], NULL, run_spe, &jobs[spe]);
    }
    for (int spe = 0; spe < spes; spe++)
        pthread_join(threads[spe], NULL);

    for (int i = 0; i < BLOCKS * BLOCK; i++)
        if (numbers[i] > numbers[best])
            best = i;
    printf("Up to %d, the longest chain starts at %d and has %u steps\n", BLOCKS * BLOCK, best + 1,
           numbers[best]);
    return 0;
}
