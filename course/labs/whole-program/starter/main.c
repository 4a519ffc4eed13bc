/* Counts the primes below its argument, which is 3 or more. */
#include <libspe2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "job.h"

#define SPES 1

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

    jobs[0] = (job_t){.first = 3, .step = 2, .limit = limit};
    run_spe(&jobs[0]);
    primes += jobs[0].primes;
    printf("%u primes below %u\n", primes, limit);
    return 0;
}
