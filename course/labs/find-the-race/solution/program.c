#define SCRATCH 0x80000
#define SIGNAL_OF_SPE1 0xf015400cu

static vec_int4 words[64] __attribute__((aligned(128)));
/* A signal is the last word of its quadword. */
static unsigned ready[4] __attribute__((aligned(16))) = {0, 0, 0, 1};

static void first(void)
{
    mfc_get(words, INPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < 64; i++)
        words[i] = spu_add(words[i], words[i]);
    mfc_put(words, SCRATCH, sizeof words, 0, 0, 0);
    mfc_sndsigf(&ready[3], SIGNAL_OF_SPE1, 0, 0, 0);
}

static void second(void)
{
    spu_read_signal1();
    mfc_get(words, SCRATCH, sizeof words, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < 64; i++)
        words[i] = spu_add(words[i], 1);
    mfc_put(words, OUTPUT, sizeof words, 0, 0, 0);
}

int main(unsigned long long spe)
{
    if (spe == 0)
        first();
    else
        second();
    wait_for(1);
    return 0;
}
