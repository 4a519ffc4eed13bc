/* Answers each pair of arguments in the mailbox. The test puts its expressions in the switch. */
#include <simdmath.h>
#include <spu_mfcio.h>

#define BITS_AS(To, From, value) (((union { From from; To to; }){value}).to)
#define D(value) BITS_AS(uint64_t, double, value)
#define F(value) BITS_AS(uint32_t, float, value)

static __attribute__((noinline)) uint64_t evaluate(int which, int lane, uint64_t a, uint64_t b)
{
    __attribute__((unused)) double x = BITS_AS(double, uint64_t, a),
                                   y = BITS_AS(double, uint64_t, b);
    __attribute__((unused)) float f = BITS_AS(float, uint32_t, a), g = BITS_AS(float, uint32_t, b);
    __attribute__((unused)) vec_double2 xs = {1.5, x}, ys = {0.3, y};
    __attribute__((unused)) vec_float4 fs = spu_insert(f, spu_splats(0.7f), lane),
                                       gs = spu_insert(g, spu_splats(1.3f), lane);

    switch (which) {
        CASES
    }
    return 0;
}

static uint64_t receive(void)
{
    uint32_t high = spu_read_in_mbox();
    return mfc_hl2ea(high, spu_read_in_mbox());
}

int main(void)
{
    for (int which = 0, cases = spu_read_in_mbox(); which < cases; which++) {
        for (int left = spu_read_in_mbox(); left; left--) {
            uint64_t a = receive(), result = evaluate(which, left % 4, a, receive());

            spu_write_out_mbox(result >> 32);
            spu_write_out_mbox(result);
        }
    }
    return 0;
}
