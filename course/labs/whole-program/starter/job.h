/* What the PPE and an SPE share. DMA is fastest for whole, aligned lines of 128 bytes. */
#include <stdint.h>

/* The SPE tests first, first + step and so on, below limit, and fills in primes. */
typedef struct {
    uint32_t first, step, limit, primes;
} __attribute__((aligned(128))) job_t;
