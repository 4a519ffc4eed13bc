#define ROWS 64
#define ROW_BYTES 256

static vec_uint4 firsts[ROWS] __attribute__((aligned(128)));
static mfc_list_element_t list[ROWS] __attribute__((aligned(16)));

int main(void)
{
    for (int row = 0; row < ROWS; row++) {
        list[row].size = 16;
        list[row].eal = INPUT + row * ROW_BYTES;
    }
    mfc_getl(firsts, 0, list, sizeof list, 0, 0, 0);
    wait_for(1);
    mfc_put(firsts, OUTPUT, sizeof firsts, 0, 0, 0);
    wait_for(1);
    return 0;
}
