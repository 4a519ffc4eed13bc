#define ROWS 64
#define ROW_BYTES 256

static vec_uint4 firsts[ROWS] __attribute__((aligned(128)));

int main(void)
{
    for (int row = 0; row < ROWS; row++) {
        mfc_get(&firsts[row], INPUT + row * ROW_BYTES, 16, 0, 0, 0);
        wait_for(1);
    }
    mfc_put(firsts, OUTPUT, sizeof firsts, 0, 0, 0);
    wait_for(1);
    return 0;
}
