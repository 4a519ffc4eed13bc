/* Each program here is the main kernel of one workload, as one would write it for the PPE alone.
   It prints a figure of its answer, and the nanoseconds that the kernel took. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline int report(long long began, long long answer)
{
    long long took = now() - began;

    printf("%lld %lld\n", answer, took);
    return 0;
}
