/* It divides the work, but without threads each SPE starts when the last has ended. */
#include <libspe2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "job.h"

#define SPES 4

extern spe_program_handle_t worker;

static job_t jobs[SPES];

static void *run_spe(void *job)
{
    unsigned int entry = SPE_DEFAULT_ENTRY;
    spe_context_ptr_t context = spe_context_create(0, NULL);
    if (!context || spe_program_load(context, &worker) ||
        spe_context_run(context, &entry, 0, job, NULL, NULL) < 0)
        exit(1);
    spe_context_destroy(context);
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned limit = argc > 1 ? atoi(argv[1]) : 1000, primes = 1; /* 2 is the only even one */

    for (int spe = 0; spe < SPES; spe++) {
        jobs[spe] = (job_t){.first = 3 + 2 * spe, .step = 2 * SPES, .limit = limit};
        run_spe(&jobs[spe]);
        primes += jobs[spe].primes;
    }
    printf("%u primes below %u\n", primes, limit);
    return 0;
}
