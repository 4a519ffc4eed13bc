/* Each SPE multiplies its own block of floats at argp by its number plus 2, and reports their sum. */
#include <spu_intrinsics.h>
#include <spu_mfcio.h>
#include <stdio.h>

#define VECTORS 256
#define TAG 1

static vec_float4 block[VECTORS] __attribute__((aligned(128)));

static void wait_for_tag(void)
{
    mfc_write_tag_mask(1 << TAG);
    mfc_read_tag_status_all();
}

int main(unsigned long long spe, unsigned long long argp)
{
    unsigned long long address = argp + spe * sizeof block;
    vec_float4 factor = spu_splats((float)((int)spe + 2)), sums = spu_splats(0.0f);

    mfc_get(block, address, sizeof block, TAG, 0, 0);
    wait_for_tag();
    for (int i = 0; i < VECTORS; i++) {
        block[i] = spu_mul(block[i], factor);
        sums = spu_add(sums, block[i]);
    }
    mfc_put(block, address, sizeof block, TAG, 0, 0);
    wait_for_tag();
    printf("SPE %d: the sum is %g\n", (int)spe, sums[0] + sums[1] + sums[2] + sums[3]);
    return 0;
}
