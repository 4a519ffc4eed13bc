/* The error and gamma functions. */
#include "pair.h"

#define LOG_ROOT_TWO_PI ((pair){0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55})

/* A Chebyshev fit of erf(x) / x - 1, in x^2 from 0 to 1. */
static const double near_zero[] = {
    0x1.06eba8214db69p-3, -0x1.812746b0379e6p-2, 0x1.ce2f21a042b3p-4, -0x1.b82ce31284ep-6,
    0x1.565bcd0dbaa38p-8, -0x1.c02db3dac435fp-11, 0x1.f9a321d5b8e1ep-14, -0x1.f4d1e3183f7aep-17,
    0x1.b9df224ca4b97p-20, -0x1.5f1ecb6f0764cp-23, 0x1.f7b4bf3b13964p-27, -0x1.389d4f2641625p-30,
    0x1.05ffd737fb32ep-34,
};

/* A Chebyshev fit of erfc(x) e^(x^2) (1 + 2x) - 1, in (x - 4) / (x + 4) for x from 0.5 to 28. */
static const double in_the_tail[] = {
    0x1.dd2c8b74febf6p-3, -0x1.1df1ad154a28fp-3, 0x1.f7f5df66fd575p-7, 0x1.16ecefcfa547fp-4,
    -0x1.9ddb23c3e7cf5p-4, 0x1.7fee004e106bdp-4, -0x1.0fb06dfe6b25cp-4, 0x1.3079edf6b9159p-5,
    -0x1.0962387dac933p-6, 0x1.49c6727ace9e5p-8, -0x1.8d4aa17050e08p-11, -0x1.a1df222b3ca59p-13,
    0x1.3be0d61957f14p-13, -0x1.9958d66770982p-16, -0x1.78a3b73fcffbfp-17, 0x1.7f19bc91ad5ccp-18,
    0x1.41a5d9b6c3abbp-22, -0x1.b99bb9bcb0974p-21, 0x1.1fde3f8d8313bp-24, 0x1.c5e4aa4a32304p-24,
    -0x1.a403ddb107533p-27, -0x1.67fa3128dee34p-27,
};

static double upper_tail(double x)
{
    pair ratio;

    if (x > 28)
        return 0;
    ratio = ordered_sum(1, POLYNOMIAL((x - 4) / (x + 4), in_the_tail));
    return __spu_exp_times(product(-x, x), divide(ratio, sum(1, 2 * x)));
}

double erf(double x)
{
    if (exponent_of(x) < 0)
        return fused(x, POLYNOMIAL(x * x, near_zero), x);
    return with_sign_of(1 - upper_tail(magnitude(x)), x);
}

double erfc(double x) { return x >= 0.5 ? upper_tail(x) : 1 - erf(x); }

/* Stirling's series for log gamma(x + n), where n brings x > 0 up to 12. *steps is then
   gamma(x + n) / gamma(x). */
static pair stirling(double x, pair *steps)
{
    static const double series[] = {1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                                    1. / 1188, -691. / 360360, 1. / 156,  -3617. / 122400};
    pair z = exactly(x), value;
    double inverse;

    for (*steps = exactly(1); z.high < 12; z = add_double(z, 1))
        *steps = multiply(*steps, z);
    inverse = 1 / z.high;
    value = add(multiply(add_double(z, -0.5), add_double(__spu_log(z), -1)), LOG_ROOT_TWO_PI);
    return add(value, ordered_sum(-0.5, inverse * POLYNOMIAL(inverse * inverse, series)));
}

/* For a negative x, gamma(x) gamma(-x) = -pi / (x sin(pi x)). */
static pair reflection(double x) { return divide(PI, multiply_double(__spu_sin_pi(x), -x)); }

double tgamma(double x)
{
    pair steps, logarithm;

    if (exponent_of(x) < -60)
        return 1 / x;
    if (is_nan(x) || (x < 0 && trunc(x) == x))
        return NAN;
    if (x > 172)
        return HUGE_VAL;
    logarithm = stirling(magnitude(x), &steps);
    if (x > 0)
        return __spu_exp_times(logarithm, divide(exactly(1), steps));
    return __spu_exp_times(negated(logarithm), multiply(reflection(x), steps));
}

int signgam;

double lgamma(double x)
{
    pair steps, logarithm, mirror;

    signgam = 1;
    if (exponent_of(x) < -60) {
        signgam = is_negative(x) ? -1 : 1;
        return -log(magnitude(x));
    }
    if (is_nan(x))
        return x;
    if (trunc(x) == x && x < 3)
        return x > 0 ? 0 : HUGE_VAL;
    if (exponent_of(x) > 70)
        return x * (log(x) - 1);
    logarithm = stirling(magnitude(x), &steps);
    logarithm = add(logarithm, negated(__spu_log(steps)));
    if (x > 0)
        return logarithm.high;
    mirror = reflection(x);
    signgam = is_negative(mirror.high) ? -1 : 1;
    return add(__spu_log(signgam < 0 ? negated(mirror) : mirror), negated(logarithm)).high;
}
