char buffer[1024] __attribute__((aligned(128)));

int main(void)
{
    mfc_get(buffer, INPUT, sizeof buffer, 0, 0, 0);
    wait_for(1);
    mfc_put(buffer, OUTPUT, sizeof buffer, 0, 0, 0);
    wait_for(1);
    return 0;
}
