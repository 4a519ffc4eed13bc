/* Division, which the SPU has no instruction for. An integer divisor of zero halts. */
#include "real.h"
#include <bits/spu_divide.h>

INLINE uint32_t divide32(uint32_t n, uint32_t d, uint32_t *remainder)
{
    vec_uint4 left, quotient = __spu_divide_words(spu_promote(n, 0), spu_promote(d, 0), &left);

    spu_hcmpeq(d, 0);
    *remainder = left[0];
    return quotient[0];
}

INLINE uint32_t negated_if32(int32_t sign, uint32_t x) { return sign < 0 ? -x : x; }
INLINE uint64_t negated_if64(int64_t sign, uint64_t x) { return sign < 0 ? -x : x; }

/* As for words, with a reciprocal of 44 bits. */
INLINE uint64_t divide64(uint64_t n, uint64_t d, uint64_t *remainder)
{
    double divisor = double_from_u64(d);
    double inverse = spu_extend(__spu_reciprocal(spu_roundtf(spu_promote(divisor, 0))))[0];
    uint64_t coarse, fine;

    spu_hcmpeq((uint32_t)d | (uint32_t)(d >> 32), 0);
    inverse = fused(fused(-divisor, inverse, 1 - 0x1p-48), inverse, inverse);
    coarse = truncated_magnitude(double_from_u64(n) * inverse);
    n -= coarse * d;
    fine = (uint32_t)truncated_magnitude(double_from_u64(n) * inverse);
    n -= fine * d;
    *remainder = n >= d ? n - d : n;
    return coarse + fine + (n >= d);
}

uint32_t __udivsi3(uint32_t n, uint32_t d) { return divide32(n, d, &n); }

uint32_t __umodsi3(uint32_t n, uint32_t d)
{
    divide32(n, d, &n);
    return n;
}

int32_t __divsi3(int32_t n, int32_t d)
{
    uint32_t left;
    return negated_if32(n ^ d, divide32(negated_if32(n, n), negated_if32(d, d), &left));
}

int32_t __modsi3(int32_t n, int32_t d)
{
    uint32_t left;
    divide32(negated_if32(n, n), negated_if32(d, d), &left);
    return negated_if32(n, left);
}

__attribute__((noinline)) uint64_t __udivdi3(uint64_t n, uint64_t d) { return divide64(n, d, &n); }

__attribute__((noinline)) uint64_t __umoddi3(uint64_t n, uint64_t d)
{
    divide64(n, d, &n);
    return n;
}

int64_t __divdi3(int64_t n, int64_t d)
{
    return negated_if64(n ^ d, __udivdi3(negated_if64(n, n), negated_if64(d, d)));
}

int64_t __moddi3(int64_t n, int64_t d)
{
    return negated_if64(n, __umoddi3(negated_if64(n, n), negated_if64(d, d)));
}

/* Every case of IEEE division, a bit at a time. */
__attribute__((noinline)) static double divide_exactly(double x, double y)
{
    uint64_t sign = (bits_of(x) ^ bits_of(y)) & SIGN_BIT, quotient = 0, a, b;
    int x_exponent, y_exponent;

    if (is_nan(x) || is_nan(y) || (is_zero(x) && is_zero(y)) || (!is_finite(x) && !is_finite(y)))
        return NAN;
    if (!is_finite(x) || is_zero(y))
        return from_bits(sign | INFINITY_BITS);
    if (is_zero(x) || !is_finite(y))
        return from_bits(sign);
    a = unpack(x, &x_exponent);
    b = unpack(y, &y_exponent);
#pragma nounroll
    for (int bit = 0; bit < 60; bit++) {
        quotient = quotient << 1 | (a >= b);
        a = (a >= b ? a - b : a) << 1;
    }
    return __spu_pack(sign != 0, quotient | (a != 0), x_exponent - y_exponent - 59);
}

double __divdf3(double x, double y)
{
    vec_uint4 doubt;
    double quotient = __spu_divide_doubles(spu_promote(x, 0), spu_promote(y, 0), &doubt)[0];

    if (__builtin_expect(doubt[0] | rounding_mode(), 0))
        return is_zero(x) && is_ordinary(y) ? x * y : divide_exactly(x, y);
    return quotient;
}
