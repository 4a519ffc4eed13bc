/* Counts the primes among the odd numbers of one job. */
#include <spu_mfcio.h>
#include "job.h"

static job_t job;

static int is_prime(uint32_t odd)
{
    for (uint32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0)
            return 0;
    return 1;
}

int main(unsigned long long spe, unsigned long long argp)
{
    mfc_write_tag_mask(1);
    mfc_get(&job, argp, sizeof job, 0, 0, 0);
    mfc_read_tag_status_all();
    for (uint32_t number = job.first; number < job.limit; number += job.step)
        job.primes += is_prime(number);
    mfc_put(&job, argp, sizeof job, 0, 0, 0);
    mfc_read_tag_status_all();
    return 0;
}
