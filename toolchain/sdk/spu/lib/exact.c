/* The functions of doubles whose results are exact, or rounded just once. */
#include "pair.h"
#include <bits/simdmath_exact.h>
#include <limits.h>

double fabs(double x) { return magnitude(x); }
double copysign(double x, double y) { return with_sign_of(x, y); }
double fma(double x, double y, double z) { return fused(x, y, z); }
double fmax(double x, double y) { return x > y || is_nan(y) ? x : y; }
double fmin(double x, double y) { return x < y || is_nan(y) ? x : y; }
double fdim(double x, double y) { return x <= y ? 0 : x - y; }
double sqrt(double x) { return _sqrtd2(spu_promote(x, 0))[0]; }

double nan(const char *payload)
{
    (void)payload;
    return NAN;
}

/* The bits of x that are after the point, for |x| >= 1. */
INLINE uint64_t fraction_mask(double x)
{
    return exponent_of(x) < 52 ? (LEADING_BIT - 1) >> (exponent_of(x) & 63) : 0;
}

double trunc(double x)
{
    return from_bits(bits_of(x) & (exponent_of(x) < 0 ? SIGN_BIT : ~fraction_mask(x)));
}

/* Adds to the magnitude, whose carry may run into the exponent, and then truncates. */
INLINE double rounded_up_by(double x, uint64_t step)
{
    return from_bits((bits_of(x) + step) & ~fraction_mask(x));
}

INLINE double away_from_zero(double x)
{
    if (exponent_of(x) < 0)
        return with_sign_of(counts_as_zero(x) ? 0 : 1, x);
    return rounded_up_by(x, fraction_mask(x));
}

double floor(double x) { return is_negative(x) ? away_from_zero(x) : trunc(x); }
double ceil(double x) { return is_negative(x) ? trunc(x) : away_from_zero(x); }

double round(double x)
{
    if (exponent_of(x) < 0)
        return with_sign_of(exponent_of(x) == -1 ? 1 : 0, x);
    return rounded_up_by(x, (fraction_mask(x) + 1) >> 1);
}

double rint(double x)
{
    double shift = with_sign_of(0x1p52, x);
    return exponent_of(x) < 52 ? with_sign_of(x + shift - shift, x) : x;
}

double nearbyint(double x)
{
    vec_uint4 flags = spu_mffpscr();
    volatile double whole = rint(x);

    spu_mtfpscr(flags);
    return whole;
}

long lrint(double x) { return (long long)rint(x); }
long long llrint(double x) { return rint(x); }
long lround(double x) { return (long long)round(x); }
long long llround(double x) { return round(x); }

double modf(double x, double *whole)
{
    *whole = trunc(x);
    return with_sign_of(is_finite(x) || is_nan(x) ? x - *whole : 0, x);
}

double frexp(double x, int *exponent)
{
    *exponent = is_ordinary(x) ? exponent_of(x) + 1 : 0;
    return from_bits(bits_of(x) - ((uint64_t)*exponent << 52));
}

double ldexp(double x, int twos)
{
    int exponent;
    uint64_t digits;

    if (twos > -BIAS && twos <= BIAS)
        return x * power_of_two(twos);
    if (!is_ordinary(x))
        return x;
    digits = unpack(x, &exponent);
    return __spu_pack(is_negative(x), digits,
                      exponent + (twos > 4000    ? 4000
                                  : twos < -4000 ? -4000
                                                 : twos));
}

double scalbn(double x, int twos) { return ldexp(x, twos); }
double scalbln(double x, long twos) { return ldexp(x, twos); }
int ilogb(double x)
{
    return counts_as_zero(x) ? FP_ILOGB0 : is_finite(x) ? exponent_of(x) : INT_MAX;
}
double logb(double x)
{
    return counts_as_zero(x) ? -HUGE_VAL : is_finite(x) ? exponent_of(x) : magnitude(x);
}

/* Orders doubles as integers, with both zeros at 0. */
INLINE int64_t rank_of(double x) { return is_negative(x) ? SIGN_BIT - bits_of(x) : bits_of(x); }

double nextafter(double x, double towards)
{
    if (is_nan(x) || is_nan(towards))
        return NAN;
    if (rank_of(x) == rank_of(towards))
        return towards;
    if (is_zero(x))
        return with_sign_of(from_bits(1), towards);
    return from_bits(bits_of(x) + ((rank_of(x) < rank_of(towards)) == is_negative(x) ? -1 : 1));
}

double nexttoward(double x, long double towards) { return nextafter(x, towards); }

/* The remainder of |x| / |y|, by long division. *quotient gets the quotient's last bits. */
static double left_over(double x, double y, unsigned int *quotient)
{
    int x_exponent, y_exponent;
    uint64_t a, b;

    *quotient = 0;
    if (!is_finite(x) || is_nan(y) || counts_as_zero(y))
        return NAN;
    if (magnitude(x) < magnitude(y))
        return magnitude(x);
    a = unpack(x, &x_exponent);
    b = unpack(y, &y_exponent);
#pragma nounroll
    for (; x_exponent >= y_exponent; x_exponent--) {
        *quotient = *quotient << 1 | (a >= b);
        a = (a >= b ? a - b : a) << 1;
    }
    return __spu_pack(false, a, y_exponent - 1);
}

double fmod(double x, double y)
{
    unsigned int quotient;
    return with_sign_of(left_over(x, y, &quotient), x);
}

double remquo(double x, double y, int *last_bits)
{
    unsigned int quotient;
    double left = left_over(x, y, &quotient), short_by = magnitude(y) - left;

    if (left > short_by || (left == short_by && quotient & 1))
        left = -short_by, quotient++;
    quotient &= INT_MAX;
    *last_bits = is_negative(x) == is_negative(y) ? quotient : -quotient;
    return is_negative(x) ? -left : left;
}

double remainder(double x, double y)
{
    int quotient;
    return remquo(x, y, &quotient);
}

double hypot(double x, double y)
{
    int twos = exponent_of(x) > exponent_of(y) ? exponent_of(x) : exponent_of(y);

    if (twos > BIAS)
        return isinf(x) || isinf(y) ? HUGE_VAL : NAN;
    x = ldexp(x, -twos);
    y = ldexp(y, -twos);
    return ldexp(rounded(square_root(add(product(x, x), product(y, y)))), twos);
}

/* x^n, which the compiler calls for __builtin_powi. */
#define INTEGER_POWER(Real, name)                                                                  \
    Real name(Real x, int n)                                                                       \
    {                                                                                              \
        Real power = 1;                                                                            \
                                                                                                   \
        for (unsigned int left = n < 0 ? -(unsigned int)n : (unsigned int)n; left; left >>= 1) {   \
            power *= left & 1 ? x : 1;                                                             \
            x *= x;                                                                                \
        }                                                                                          \
        return n < 0 ? 1 / power : power;                                                          \
    }
INTEGER_POWER(double, __powidf2)
INTEGER_POWER(float, __powisf2)
