/* What the PPE and the SPEs share. */
#include <stdint.h>

/* The numbers in one transfer, which may have up to 16 KiB. */
#define BLOCK 256

/* The address is a number of 64 bits and no pointer, so that both sides lay this out alike. DMA needs
   a size and an address that are multiples of 16, and is fastest at multiples of 128. */
typedef struct {
    uint64_t address;
    uint32_t blocks;
} __attribute__((aligned(128))) job_t;
