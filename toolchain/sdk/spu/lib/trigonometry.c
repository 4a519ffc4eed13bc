/* The circular functions and their inverses. */
#include "pair.h"

/* The bits of 2/pi, after two words of zeros. */
static const uint32_t two_over_pi[] = {
    0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
};

/* Payne and Hanek's reduction: x times only those 192 bits of 2/pi that leave the last two bits of
   the whole part and the start of the fraction. */
static __attribute__((noinline)) pair reduce_large(double x, int *quarters)
{
    int exponent;
    uint64_t digits = unpack(x, &exponent), carry = 0;
    uint32_t first = exponent + 62, words[6];
    pair fraction = exactly(0);
    bool is_past_half;

#pragma nounroll
    for (int i = 5; i >= 0; i--) {
        const uint32_t *at = two_over_pi + first / 32 + i;
        uint64_t part = (uint32_t)(((uint64_t)at[0] << 32 | at[1]) >> (32 - first % 32));
        uint64_t low = part * (uint32_t)digits + (uint32_t)carry;

        words[i] = low;
        carry = (carry >> 32) + (low >> 32) + part * (digits >> 32);
    }
    is_past_half = words[0] >> 29 & 1;
    *quarters = (words[0] >> 30) + is_past_half;
#pragma nounroll
    for (int i = 5; i >= 0; i--) {
        uint32_t word = (is_past_half ? ~words[i] : words[i]) & (i ? ~0u : ~0u >> 2);
        fraction = add_double(fraction, double_from_u64(word) * power_of_two(-30 - 32 * i));
    }
    return multiply(is_past_half ? negated(fraction) : fraction, scaled(PI, 0.5));
}

/* Writes a finite x >= 0 as *quarters * pi/2 + result. */
static pair reduce(double x, int *quarters)
{
    static const double half_pi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                     -0x1.f1976b7ed8fbcp-110};
    double k;
    pair middle;

    if (exponent_of(x) >= 28)
        return reduce_large(x, quarters);
    k = nearest(x * M_2_PI, quarters);
    middle = product(-k, half_pi[1]);
    middle.low = fused(-k, half_pi[2], middle.low);
    return add_double(middle, fused(-k, half_pi[0], x));
}

/* sin(quarters * pi/2 + r), for |r| up to pi/4, by Taylor's series. */
static __attribute__((noinline)) pair sine_after(int quarters, pair r)
{
    static const double odd[] = {
        1. / 120,        -1. / 5040,          1. / 362880,          -1. / 39916800,
        1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000,
    };
    static const double even[] = {
        1. / 24,        -1. / 720,         1. / 40320,          -1. / 3628800,
        1. / 479001600, -1. / 87178291200, 1. / 20922789888000, -1. / 6402373705728000,
    };
    pair square = multiply(r, r), value;
    double z = square.high;

    if (quarters & 1) {
        value = add_double(multiply(square, ordered_sum(-0.5, z * POLYNOMIAL(z, even))), 1);
    } else {
        pair tail = ordered_sum(-THIRD.high / 2, fused(z, POLYNOMIAL(z, odd), -THIRD.low / 2));
        value = add(r, multiply(multiply(square, r), tail));
    }
    return quarters & 2 ? negated(value) : value;
}

INLINE bool is_tiny(double x) { return exponent_of(x) < -27; }

double sin(double x)
{
    int quarters;
    pair r;

    if (is_tiny(x) || !is_finite(x))
        return is_tiny(x) ? x : NAN;
    r = reduce(magnitude(x), &quarters);
    return sine_after(quarters + 2 * is_negative(x), r).high;
}

double cos(double x)
{
    int quarters;
    pair r;

    if (!is_finite(x))
        return NAN;
    r = reduce(magnitude(x), &quarters);
    return sine_after(quarters + 1, r).high;
}

double tan(double x)
{
    int quarters;
    pair r;

    if (is_tiny(x) || !is_finite(x))
        return is_tiny(x) ? x : NAN;
    r = reduce(magnitude(x), &quarters);
    return divide(sine_after(quarters + 2 * is_negative(x), r), sine_after(quarters + 1, r)).high;
}

void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }

pair __spu_sin_pi(double x)
{
    int quarters;
    double turn = x - 2 * trunc(x / 2), k = nearest(2 * turn, &quarters);

    return sine_after(quarters, multiply_double(PI, turn - k / 2));
}

static const pair arctangent_of_eighths[] = {
    {0x0p+0, 0x0p+0},
    {0x1.fd5ba9aac2f6ep-4, -0x1.cd37686760c17p-59},
    {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
    {0x1.6f61941e4def1p-2, -0x1.c63aae6f6e918p-56},
    {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
    {0x1.1e00babdefeb4p-1, -0x1.928df287a668fp-58},
    {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
    {0x1.700a7c5784634p-1, -0x1.8c34d25aadef6p-56},
    {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55},
};

/* The angle of a point, between 0 and pi. Neither coordinate is negative: `is_left` mirrors it.
   The point is turned back by the nearest angle of the table, and the series does the rest. */
static __attribute__((noinline)) double angle_of(pair x, pair y, bool is_left)
{
    static const double series[] = {-1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13, -1. / 15};
    bool is_steep = y.high > x.high;
    pair slope = divide(is_steep ? x : y, is_steep ? y : x), angle;
    int eighths;
    double known = nearest(8 * slope.high, &eighths) / 8, z;

    if (eighths)
        slope = divide(add_double(slope, -known), add_double(multiply_double(slope, known), 1));
    z = slope.high * slope.high;
    slope.low = fused(slope.high * z, POLYNOMIAL(z, series), slope.low);
    angle = add(arctangent_of_eighths[eighths], slope);
    if (is_steep)
        angle = add(scaled(PI, 0.5), negated(angle));
    return is_left ? add(PI, negated(angle)).high : angle.high;
}

double atan2(double y, double x)
{
    double across = magnitude(x), up = magnitude(y);
    int gap = exponent_of(y) - exponent_of(x);

    if (is_nan(x) || is_nan(y))
        return NAN;
    if (!is_finite(x) || !is_finite(y)) {
        across = !is_finite(x), up = !is_finite(y);
    } else if (counts_as_zero(x) || counts_as_zero(y)) {
        across = counts_as_zero(y), up = !counts_as_zero(y);
    } else if (gap < -60 && !is_negative(x)) {
        return y / x;
    } else {
        across = ldexp(across, -exponent_of(gap > 0 ? y : x));
        up = ldexp(up, -exponent_of(gap > 0 ? y : x));
    }
    return with_sign_of(angle_of(exactly(across), exactly(up), is_negative(x)), y);
}

double atan(double x)
{
    if (is_tiny(x) || is_nan(x))
        return x;
    return with_sign_of(
        exponent_of(x) > 60 ? M_PI_2 : angle_of(exactly(1), exactly(magnitude(x)), false), x);
}

static pair other_side(double x) { return square_root(add_double(product(-x, x), 1)); }

double asin(double x)
{
    if (is_tiny(x) || !(magnitude(x) <= 1))
        return is_tiny(x) ? x : NAN;
    return with_sign_of(angle_of(other_side(x), exactly(magnitude(x)), false), x);
}

double acos(double x)
{
    return magnitude(x) <= 1 ? angle_of(exactly(magnitude(x)), other_side(x), is_negative(x)) : NAN;
}
