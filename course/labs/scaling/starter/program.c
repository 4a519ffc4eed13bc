#define BLOCKS 8
#define BYTES 16384

static vec_uint4 words[BYTES / 16] __attribute__((aligned(128)));

static void scramble(int block)
{
    mfc_get(words, INPUT + block * BYTES, BYTES, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < BYTES / 16; i++) {
        vec_uint4 x = words[i];

        for (int round = 0; round < 8; round++)
            x = spu_and(spu_add(spu_sl(x, 2), spu_add(x, 1)), 0xffff);
        words[i] = x;
    }
    mfc_put(words, OUTPUT + block * BYTES, BYTES, 0, 0, 0);
    wait_for(1);
}

int main(unsigned long long spe, unsigned long long argp, unsigned long long spes)
{
    if (spe == 0)
        for (int block = 0; block < BLOCKS; block++)
            scramble(block);
    return 0;
}
