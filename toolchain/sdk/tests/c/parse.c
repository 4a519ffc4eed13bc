/* Answers each number in the mailbox, a character to a word, with its double and its float. */
#include <assert.h>
#include <spu_mfcio.h>
#include <stdlib.h>

int main(void)
{
    for (int left = spu_read_in_mbox(); left; left--) {
        char text[1000], *at = text, *end;
        vec_uint4 bits;

        while ((*at = spu_read_in_mbox()))
            at++;
        bits = (vec_uint4)spu_splats(strtod(text, &end));
        assert(end == at);
        spu_write_out_mbox(bits[0]);
        spu_write_out_mbox(bits[1]);
        spu_write_out_mbox(si_to_uint(si_from_float(strtof(text, NULL))));
    }
    return 0;
}
