static vec_int4 words[64] __attribute__((aligned(128)));

int main(void)
{
    mfc_get(words, INPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < 64; i++)
        words[i] = spu_add(spu_add(words[i], words[i]), 1);
    mfc_put(words, OUTPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    return 0;
}
