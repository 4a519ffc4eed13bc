#define BLOCKS 8
#define BYTES 4096
#define STORE_OF(spe) (0xf0000000u + (spe) * 0x100000)
#define SIGNAL_OF(spe) (STORE_OF(spe) + 0x5400c)

vec_int4 buffer[BLOCKS][BYTES / 16] __attribute__((aligned(128)));
/* A signal is the last word of its quadword, and must stay as it is until it has been sent. */
static unsigned counts[BLOCKS][4] __attribute__((aligned(16)));

int main(unsigned long long number, unsigned long long argp, unsigned long long spes)
{
    int spe = number, is_last = number + 1 == spes, arrived = 0;
    unsigned to = is_last ? OUTPUT : STORE_OF(spe + 1) + (unsigned)buffer;

    for (int block = 0; block < BLOCKS; block++) {
        while (spe > 0 && arrived <= block)
            arrived = spu_read_signal1();
        if (spe == 0) {
            mfc_get(buffer[block], INPUT + block * BYTES, BYTES, 1, 0, 0);
            wait_for(2);
        }
        for (int i = 0; i < BYTES / 16; i++)
            buffer[block][i] = spu_add(spu_add(buffer[block][i], buffer[block][i]), spe);
        mfc_put(buffer[block], to + block * BYTES, BYTES, 0, 0, 0);
        if (!is_last) {
            counts[block][3] = block + 1;
            mfc_sndsigf(&counts[block][3], SIGNAL_OF(spe + 1), 0, 0, 0);
        }
    }
    wait_for(1);
    return 0;
}
