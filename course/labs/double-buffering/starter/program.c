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
    for (int block = 0; block < BLOCKS; block++) {
        mfc_get(buffer[0], INPUT + block * BYTES, BYTES, 0, 0, 0);
        wait_for(1);
        triple(buffer[0]);
        mfc_put(buffer[0], OUTPUT + block * BYTES, BYTES, 0, 0, 0);
        wait_for(1);
    }
    return 0;
}
