int main(void)
{
    unsigned number, total = 0;

    while ((number = spu_read_in_mbox()) != 0) {
        total += number;
        spu_write_out_mbox(total);
    }
    return 0;
}
