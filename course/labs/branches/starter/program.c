static int words[1024] __attribute__((aligned(128)));

int main(void)
{
    mfc_get(words, INPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    for (int i = 0; i < 1024; i++)
        if (words[i] > 500)
            words[i] = 500;
    mfc_put(words, OUTPUT, sizeof words, 0, 0, 0);
    wait_for(1);
    return 0;
}
