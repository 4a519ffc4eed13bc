/* Exponentials, logarithms, powers and the hyperbolic functions. */
#include "pair.h"

#define LOG2_E ((pair){0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56})
#define LN_10 ((pair){0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53})
#define LOG10_E ((pair){0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57})

/* Writes e^x as 2^*twos * (1 + result). */
INLINE pair reduced_exp(pair x, int *twos)
{
    static const double series[] = {
        1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,       1. / 40320,
        1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800, 1. / 87178291200,
    };
    double k = nearest(x.high * LOG2_E.high, twos);
    pair r = sum(fused(-k, LN_2.high, x.high), fused(-k, LN_2.low, x.low));
    pair square = product(r.high, r.high), start = ordered_sum(r.high, square.high / 2);
    double rest = start.low + fused(r.low, start.high, fused(square.low, 0.5, r.low));

    return ordered_sum(start.high, fused(square.high * r.high, POLYNOMIAL(r.high, series), rest));
}

/* In two steps, for any |twos| up to 2000. */
INLINE double times_two_to(double x, int twos)
{
    return x * power_of_two(twos >> 1) * power_of_two(twos - (twos >> 1));
}

double __spu_exp_times(pair x, pair factor)
{
    int twos;
    pair growth;

    if (exponent_of(x.high) > 9)
        return is_nan(x.high) ? NAN : factor.high * (is_negative(x.high) ? 0 : HUGE_VAL);
    growth = add_double(reduced_exp(x, &twos), 1);
    return times_two_to(rounded(multiply(growth, factor)), twos);
}

double exp(double x) { return __spu_exp_times(exactly(x), exactly(1)); }
double exp2(double x) { return __spu_exp_times(multiply_double(LN_2, x), exactly(1)); }
double exp10(double x) { return __spu_exp_times(multiply_double(LN_10, x), exactly(1)); }

/* e^x - 1, for |x| below 700. */
static pair exp_minus_one(double x)
{
    int twos;
    pair growth = reduced_exp(exactly(x), &twos);

    return add(sum(power_of_two(twos), -1), scaled(growth, power_of_two(twos)));
}

double expm1(double x)
{
    return exponent_of(x) < -54 ? x : exponent_of(x) > 5 ? exp(x) - 1 : rounded(exp_minus_one(x));
}

/* With x = 2^k m and s = (m - 1) / (m + 1), log x = k log 2 + 2 (s + s^3/3 + s^5/5 + ...). */
pair __spu_log(pair x)
{
    static const double series[] = {1. / 5,  1. / 7,  1. / 9,  1. / 11, 1. / 13, 1. / 15,
                                    1. / 17, 1. / 19, 1. / 21, 1. / 23, 1. / 25};
    int k = (int64_t)(bits_of(x.high) - bits_of(M_SQRT1_2)) >> 52;
    double m = from_bits(bits_of(x.high) - ((uint64_t)k << 52));
    pair above_one = sum(m - 1, times_two_to(x.low, -k));
    pair s = divide(above_one, add_double(above_one, 2)), square = multiply(s, s);
    pair tail =
        ordered_sum(THIRD.high, fused(square.high, POLYNOMIAL(square.high, series), THIRD.low));

    s = add(s, multiply(multiply(square, s), tail));
    return add(multiply_double(LN_2, k), scaled(s, 2));
}

INLINE bool has_logarithm(double x) { return is_ordinary(x) && !is_negative(x); }

static double special_log(double x)
{
    return counts_as_zero(x) ? -HUGE_VAL : is_negative(x) ? NAN : x;
}

double log(double x) { return has_logarithm(x) ? __spu_log(exactly(x)).high : special_log(x); }

double log2(double x)
{
    return has_logarithm(x) ? rounded(multiply(__spu_log(exactly(x)), LOG2_E)) : special_log(x);
}

double log10(double x)
{
    return has_logarithm(x) ? rounded(multiply(__spu_log(exactly(x)), LOG10_E)) : special_log(x);
}

double log1p(double x)
{
    if (exponent_of(x) < -54)
        return x;
    return has_logarithm(1 + x) ? __spu_log(sum(1, x)).high : special_log(1 + x);
}

double pow(double x, double y)
{
    double size = magnitude(x), sign = 1;

    if (counts_as_zero(y) || x == 1)
        return 1;
    if (is_nan(x) || is_nan(y))
        return NAN;
    if (is_negative(x)) {
        if (trunc(y) != y) {
            if (is_ordinary(x))
                return NAN;
        } else if (exponent_of(y) < 53 && truncated_magnitude(y) & 1) {
            sign = -1;
        }
    }
    if (size == 1)
        return sign;
    if (!is_ordinary(x) || !is_finite(y))
        return sign * ((size > 1) == is_negative(y) ? 0 : HUGE_VAL);
    return __spu_exp_times(multiply_double(__spu_log(exactly(size)), y), exactly(sign));
}

double cbrt(double x)
{
    if (!is_ordinary(x))
        return x;
    return __spu_exp_times(multiply(__spu_log(exactly(magnitude(x))), THIRD),
                           exactly(with_sign_of(1, x)));
}

/* Below the first, an odd function equals its argument; above the second, e^-x does not count. */
INLINE bool is_tiny(double x) { return exponent_of(x) < -28; }
INLINE bool is_large(double x) { return exponent_of(x) > 4; }

double sinh(double x)
{
    pair e;

    if (is_tiny(x))
        return x;
    if (is_large(x))
        return __spu_exp_times(exactly(magnitude(x)), exactly(with_sign_of(0.5, x)));
    e = exp_minus_one(magnitude(x));
    return with_sign_of(add(e, divide(e, add_double(e, 1))).high / 2, x);
}

double cosh(double x)
{
    pair e;

    if (is_large(x))
        return __spu_exp_times(exactly(magnitude(x)), exactly(0.5));
    e = add_double(exp_minus_one(magnitude(x)), 1);
    return add(e, divide(exactly(1), e)).high / 2;
}

double tanh(double x)
{
    pair e;

    if (is_tiny(x) || is_nan(x))
        return x;
    if (is_large(x))
        return with_sign_of(1, x);
    e = exp_minus_one(2 * magnitude(x));
    return with_sign_of(divide(e, add_double(e, 2)).high, x);
}

/* log(x + sqrt(x^2 + offset)), for a positive x and an offset of 1 or -1. */
static double inverse_hyperbolic(double x, double offset)
{
    if (!is_finite(x))
        return x;
    if (exponent_of(x) > 30)
        return add(__spu_log(exactly(x)), LN_2).high;
    return __spu_log(add_double(square_root(add_double(product(x, x), offset)), x)).high;
}

double asinh(double x)
{
    return is_tiny(x) ? x : with_sign_of(inverse_hyperbolic(magnitude(x), 1), x);
}
double acosh(double x) { return x < 1 ? NAN : inverse_hyperbolic(x, -1); }

double atanh(double x)
{
    if (is_tiny(x))
        return x;
    if (exponent_of(x) >= 0)
        return magnitude(x) == 1 ? x * HUGE_VAL : NAN;
    return __spu_log(divide(ordered_sum(1, x), ordered_sum(1, -x))).high / 2;
}
