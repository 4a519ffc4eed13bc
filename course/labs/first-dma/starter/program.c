char buffer[1024] __attribute__((aligned(128)));

int main(void)
{
    /* Get, wait, put and wait here. */
    return 0;
}
