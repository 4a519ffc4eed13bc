#define LOCK 0x80000
#define CHUNKS 16

static vec_int4 chunk[64] __attribute__((aligned(128)));
static vec_int4 total;
volatile unsigned line[32] __attribute__((aligned(128)));

static void lock(void)
{
    /* Repeat until the word was 0, and your 1 has replaced it. */
}

static void unlock(void)
{
    /* Make the word 0 again. */
}

int main(unsigned long long spe, unsigned long long argp, unsigned long long spes)
{
    for (int number = spe; number < CHUNKS; number += spes) {
        vec_int4 sum = spu_splats(0);

        mfc_get(chunk, INPUT + number * sizeof chunk, sizeof chunk, 0, 0, 0);
        wait_for(1);
        for (int i = 0; i < 64; i++)
            sum = spu_add(sum, chunk[i]);

        lock();
        mfc_get(&total, OUTPUT, sizeof total, 0, 0, 0);
        wait_for(1);
        total = spu_add(total, sum);
        mfc_put(&total, OUTPUT, sizeof total, 0, 0, 0);
        wait_for(1);
        unlock();
    }
    return 0;
}
