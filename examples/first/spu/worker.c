/* An SPE's side. It reaches main memory only by DMA: a block comes in, is changed, and goes back. */
#include <spu_intrinsics.h>
#include <spu_mfcio.h>
#include "job.h"

#define TAG 1

static job_t job;
static uint32_t block[BLOCK] __attribute__((aligned(128)));

static void wait_for_dma(void)
{
    mfc_write_tag_mask(1 << TAG);
    mfc_read_tag_status_all();
}

/* Halves an even number, and takes 3n + 1 for an odd one, until it is 1. */
static uint32_t chain_length(uint32_t n)
{
    uint32_t steps = 0;
    while (n != 1) {
        n = n % 2 ? 3 * n + 1 : n / 2;
        steps++;
    }
    return steps;
}

/* `argp` is what the PPE gave to spe_context_run. */
int main(unsigned long long spe, unsigned long long argp)
{
    mfc_get(&job, argp, sizeof job, TAG, 0, 0);
    wait_for_dma();
    for (uint32_t done = 0; done < job.blocks; done++) {
        uint64_t address = job.address + done * sizeof block;
        mfc_get(block, address, sizeof block, TAG, 0, 0);
        wait_for_dma();
        for (int i = 0; i < BLOCK; i++)
            block[i] = chain_length(block[i]);
        mfc_put(block, address, sizeof block, TAG, 0, 0);
        wait_for_dma();
    }
    return 0;
}
