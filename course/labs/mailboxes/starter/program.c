int main(void)
{
    unsigned number = spu_read_in_mbox();

    spu_write_out_mbox(number);
    return 0;
}
