static vec_int4 words[256] __attribute__((aligned(128)));

int main(void)
{
    mfc_get(words, INPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < 256; i++)
        words[i] = spu_sel(words[i], spu_splats(500), spu_cmpgt(words[i], 500));
    mfc_put(words, OUTPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    return 0;
}
