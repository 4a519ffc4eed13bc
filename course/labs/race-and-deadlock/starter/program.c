#define GET_TAG 2
#define PUT_TAG 0

static vec_int4 words[64] __attribute__((aligned(128)));

int main(void)
{
    mfc_get(words, INPUT, sizeof words, GET_TAG, 0, 0);
    wait_for(GET_TAG);
    for (int i = 0; i < 64; i++)
        words[i] = spu_add(words[i], 1);
    mfc_put(words, OUTPUT, sizeof words, PUT_TAG, 0, 0);
    mfc_write_tag_mask(1 << PUT_TAG);
    mfc_read_tag_status();
    spu_write_out_mbox(256);
    return 0;
}
