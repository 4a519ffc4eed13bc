#define BLOCKS 16
#define BYTES 16384

static vec_uint4 buffer[2][BYTES / 16] __attribute__((aligned(128)));

static void triple(vec_uint4 *block)
{
    for (int i = 0; i < BYTES / 16; i++)
        block[i] = spu_add(block[i], spu_add(block[i], block[i]));
}

int main(void)
{
    mfc_get(buffer[0], INPUT, BYTES, 0, 0, 0);
    for (int block = 0; block < BLOCKS; block++) {
        int half = block % 2, other = 1 - half;

        if (block + 1 < BLOCKS)
            mfc_getf(buffer[other], INPUT + (block + 1) * BYTES, BYTES, other, 0, 0);
        wait_for(1 << half);
        triple(buffer[half]);
        mfc_put(buffer[half], OUTPUT + block * BYTES, BYTES, half, 0, 0);
    }
    wait_for(3);
    return 0;
}
