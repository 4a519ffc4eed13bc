/* Arithmetic on the sum of two doubles, which carries the extra bits that let a function round
   only once. */
#ifndef PAIR_H
#define PAIR_H

#include "real.h"

typedef struct {
    double high, low;
} pair;

#define LN_2 ((pair){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56})
#define PI ((pair){0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53})
#define THIRD ((pair){0x1.5555555555555p-2, 0x1.5555555555555p-56})

INLINE pair exactly(double x) { return (pair){x, 0}; }
INLINE double rounded(pair a) { return a.high + a.low; }
INLINE pair negated(pair a) { return (pair){-a.high, -a.low}; }
/* `factor` must be a power of two. */
INLINE pair scaled(pair a, double factor) { return (pair){a.high * factor, a.low * factor}; }

/* For |large| >= |small|. */
INLINE pair ordered_sum(double large, double small)
{
    double high = large + small;
    return (pair){high, small - (high - large)};
}

INLINE pair sum(double a, double b)
{
    double high = a + b, from_b = high - a;
    return (pair){high, (a - (high - from_b)) + (b - from_b)};
}

INLINE pair product(double a, double b) { return (pair){a * b, fused(a, b, -(a * b))}; }

INLINE pair add(pair a, pair b)
{
    pair s = sum(a.high, b.high);
    return ordered_sum(s.high, s.low + (a.low + b.low));
}

INLINE pair add_double(pair a, double b)
{
    pair s = sum(a.high, b);
    return ordered_sum(s.high, s.low + a.low);
}

INLINE pair multiply(pair a, pair b)
{
    pair p = product(a.high, b.high);
    return (pair){p.high, fused(a.high, b.low, fused(a.low, b.high, p.low))};
}

INLINE pair multiply_double(pair a, double b)
{
    pair p = product(a.high, b);
    return (pair){p.high, fused(a.low, b, p.low)};
}

INLINE pair divide(pair a, pair b)
{
    double inverse = 1 / b.high, q = a.high * inverse;
    return ordered_sum(q, fused(-q, b.low, fused(-q, b.high, a.high) + a.low) * inverse);
}

INLINE pair square_root(pair a)
{
    double root = sqrt(a.high);
    return counts_as_zero(root) ? a
                                : (pair){root, (fused(-root, root, a.high) + a.low) / (2 * root)};
}

/* The coefficients run from the constant term up. */
#define POLYNOMIAL(x, coefficients) horner(x, coefficients, sizeof coefficients / sizeof(double))

INLINE double horner(double x, const double *coefficients, int count)
{
    double value = coefficients[count - 1];

#pragma unroll
    for (int i = count - 2; i >= 0; i--)
        value = fused(value, x, coefficients[i]);
    return value;
}

/* The nearest integer to an x below 2^31, as a double and as an int, in any rounding mode. */
INLINE double nearest(double x, int *integer)
{
    const double shift = 0x1.8p32;
    uint64_t bits = bits_of(x + (shift + 0.5)) >> 20;

    *integer = (int32_t)((uint32_t)bits ^ 0x80000000);
    return from_bits(bits << 20) - shift;
}

/* Both are good to about 60 bits. The logarithm's argument must be positive and ordinary. */
pair __spu_log(pair x);
double __spu_exp_times(pair x, pair factor);

/* sin(pi x), for |x| below 2^52. */
pair __spu_sin_pi(double x);

#endif
